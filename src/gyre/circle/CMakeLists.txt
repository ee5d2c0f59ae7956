# The verifier, and all that it shares with the prover. It needs no device.
gyre_layer(circle
  SOURCES
    air_rules.cpp channel.cpp graph_rules.cpp layout.cpp out_of_domain.cpp proof_system.cpp
    security.cpp settings.cpp statement.cpp tree_layout.cpp
    format/proof_file.cpp format/proof_json.cpp verifier/fri_verifier.cpp verifier/verifier.cpp
  USES gyre_protocol)
gyre_tests(circle SOURCES security_test.cpp USES gyre_circle)

gyre_layer(circle_prover
  SOURCES
    prover/commitment.cpp prover/commitment_builder.cpp prover/diagnosis.cpp prover/fri_prover.cpp
    prover/graph_prover.cpp prover/quotients.cpp prover/row_program.cpp prover/stark_prover.cpp
    prover/table_graph.cpp prover/tree_prover.cpp
  USES gyre_circle gyre_shard)
target_link_libraries(gyre_circle_prover PRIVATE OpenMP::OpenMP_CXX)

gyre_layer(circle_driver
  SOURCES driver/driver.cpp driver/fixed_columns.cpp driver/primitives.cpp driver/steps.cpp
    driver/tree_plan.cpp driver/trees.cpp
  USES gyre_circle_prover gyre_runtime)
