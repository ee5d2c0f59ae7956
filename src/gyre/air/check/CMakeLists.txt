gyre_layer(check
  SOURCES
    buses.cpp constraints.cpp linear_form.cpp probe.cpp ranges.cpp repair.cpp rerun.cpp
    rewrite.cpp row_evaluator.cpp row_solver.cpp variation.cpp warnings.cpp
  USES gyre_air gyre_math)
target_link_libraries(gyre_check PRIVATE OpenMP::OpenMP_CXX)
