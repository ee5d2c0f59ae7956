gyre_layer(compute
  SOURCES fill.cpp host.cpp interpreter.cpp recipe_sweeps.cpp sweep_builder.cpp sweeps.cpp
  USES gyre_air gyre_check)
target_link_libraries(gyre_compute PRIVATE OpenMP::OpenMP_CXX)
