gyre_layer(api
  SOURCES
    air.cpp air_builder.cpp air_draft.cpp check.cpp circle_primitives.cpp circle_prover.cpp
    circle_steps.cpp circle_verifier.cpp device.cpp expr.cpp expr_writer.cpp inputs.cpp key.cpp
    proof.cpp prover.cpp swirl_parts.cpp swirl_plan.cpp swirl_prover.cpp swirl_verifier.cpp
    swirl_key_prover.cpp swirl_sponge.cpp swirl_table_rules.cpp swirl_tables.cpp
    table_builder.cpp traces.cpp verifier.cpp
    buffers.cpp circle_trees.cpp device_pool.cpp forecast.cpp keyless.cpp planner.cpp
    processes.cpp ranks.cpp
  USES gyre_check gyre_circle_prover gyre_pool gyre_swirl_prover)
target_sources(gyre_api PRIVATE batch.cpp batch_lanes.cpp batch_roster.cpp batch_worker.cpp)
target_link_libraries(gyre_api PUBLIC gyre_batch)

gyre_tests(batch SOURCES batch_faults_test.cpp batch_test.cpp USES gyre_api gyre_test_support)
gyre_tests(api
  SOURCES air_builder_test.cpp api_test.cpp check_test.cpp circle_trees_test.cpp swirl_key_prover_test.cpp
    swirl_test.cpp
  USES gyre_api gyre_test_support)
gyre_tests(devices SOURCES buffers_test.cpp device_pool_test.cpp topology_test.cpp
  USES gyre_api gyre_test_support)
target_link_libraries(gyre_api PRIVATE OpenMP::OpenMP_CXX)
