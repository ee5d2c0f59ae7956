gyre_layer(api
  SOURCES
    air.cpp check.cpp circle_primitives.cpp circle_steps.cpp device.cpp inputs.cpp proof.cpp
    prover.cpp verifier.cpp
  USES gyre_check gyre_circle_prover gyre_pool)
add_library(gyre::gyre ALIAS gyre_api)

gyre_tests(api SOURCES api_test.cpp USES gyre::gyre gyre_test_support)
