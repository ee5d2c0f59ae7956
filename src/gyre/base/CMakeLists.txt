gyre_layer(base SOURCES host_limits.cpp text.cpp threads.cpp timer.cpp USES fmt::fmt)
target_link_libraries(gyre_base PRIVATE OpenMP::OpenMP_CXX)
gyre_tests(base SOURCES bytes_test.cpp host_limits_test.cpp text_test.cpp threads_test.cpp
  USES gyre_base OpenMP::OpenMP_CXX)

if(GYRE_NVTX_INCLUDE_DIR)
  set_source_files_properties(timer.cpp timer_test.cpp PROPERTIES
    COMPILE_DEFINITIONS GYRE_HAS_NVTX COMPILE_OPTIONS "-idirafter;${GYRE_NVTX_INCLUDE_DIR}")
  target_link_libraries(gyre_base PRIVATE ${CMAKE_DL_LIBS})
  if(GYRE_BUILD_TESTS)
    target_sources(base_test PRIVATE timer_test.cpp)
  endif()
endif()
