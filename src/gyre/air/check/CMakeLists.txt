gyre_layer(check
  SOURCES buses.cpp constraints.cpp row_evaluator.cpp warnings.cpp
  USES gyre_air gyre_math)
target_link_libraries(gyre_check PRIVATE OpenMP::OpenMP_CXX)
