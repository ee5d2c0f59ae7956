gyre_layer(capi
  SOURCES
    boundary.cpp channel.cpp circle_steps.cpp inputs.cpp proof.cpp prover.cpp verifier.cpp
    circle_trees.cpp swirl.cpp witness.cpp
  USES gyre_jobs)
set_source_files_properties(boundary.cpp PROPERTIES
  COMPILE_DEFINITIONS "GYRE_VERSION=\"${PROJECT_VERSION}\"")
add_library(gyre::gyre ALIAS gyre_capi)
