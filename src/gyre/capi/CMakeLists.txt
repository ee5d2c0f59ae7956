gyre_layer(capi
  SOURCES
    batch.cpp boundary.cpp caller_jobs.cpp channel.cpp circle_steps.cpp circle_trees.cpp inputs.cpp
    proof.cpp prover.cpp swirl.cpp verifier.cpp witness.cpp
  USES gyre_fleet)
set_source_files_properties(boundary.cpp PROPERTIES
  COMPILE_DEFINITIONS "GYRE_VERSION=\"${PROJECT_VERSION}\"")
add_library(gyre::gyre ALIAS gyre_capi)
