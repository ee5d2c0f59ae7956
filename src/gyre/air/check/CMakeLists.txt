gyre_layer(check
  SOURCES
    buses.cpp constraints.cpp probe.cpp repair.cpp row_evaluator.cpp variation.cpp warnings.cpp
  USES gyre_air gyre_math)
target_link_libraries(gyre_check PRIVATE OpenMP::OpenMP_CXX)
