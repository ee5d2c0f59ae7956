gyre_layer(api
  SOURCES
    air.cpp air_builder.cpp air_draft.cpp check.cpp circle_primitives.cpp circle_steps.cpp
    device.cpp expr.cpp expr_writer.cpp inputs.cpp proof.cpp prover.cpp table_builder.cpp
    verifier.cpp
  USES gyre_check gyre_circle_prover gyre_pool gyre_swirl)
add_library(gyre::gyre ALIAS gyre_api)

gyre_tests(api SOURCES air_builder_test.cpp api_test.cpp USES gyre::gyre gyre_test_support)
