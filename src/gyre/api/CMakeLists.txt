gyre_layer(api
  SOURCES
    air.cpp circle_primitives.cpp circle_steps.cpp device.cpp inputs.cpp proof.cpp prover.cpp
    verifier.cpp
  USES gyre_circle_prover gyre_pool)
add_library(gyre::gyre ALIAS gyre_api)
