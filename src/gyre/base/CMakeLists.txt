gyre_layer(base
  SOURCES
    cgroup.cpp free_memory.cpp kernel_files.cpp profiler_range.cpp resource_share.cpp text.cpp
    threads.cpp
  USES fmt::fmt)
target_link_libraries(gyre_base PRIVATE OpenMP::OpenMP_CXX)
gyre_tests(base SOURCES bytes_test.cpp cgroup_test.cpp text_test.cpp threads_test.cpp
  USES gyre_base OpenMP::OpenMP_CXX)

if(GYRE_NVTX_INCLUDE_DIR)
  set_source_files_properties(profiler_range.cpp profiler_range_test.cpp PROPERTIES
    COMPILE_DEFINITIONS GYRE_HAS_NVTX COMPILE_OPTIONS "-idirafter;${GYRE_NVTX_INCLUDE_DIR}")
  target_link_libraries(gyre_base PRIVATE ${CMAKE_DL_LIBS})
  if(GYRE_BUILD_TESTS)
    target_sources(base_test PRIVATE profiler_range_test.cpp)
  endif()
endif()
