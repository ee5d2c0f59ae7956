gyre_layer(compute
  SOURCES columns.cpp formula_machine.cpp sources.cpp uses.cpp
  USES gyre_air gyre_check)
target_link_libraries(gyre_compute PRIVATE OpenMP::OpenMP_CXX)
