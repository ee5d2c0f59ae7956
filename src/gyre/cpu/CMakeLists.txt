gyre_layer(cpu
  SOURCES
    chunk_maps.cpp columns.cpp cpu_ops.cpp fft.cpp fractions.cpp hashing.cpp host_pool.cpp
    interpreter.cpp masks.cpp pointwise.cpp poseidon2.cpp row_programs.cpp row_sums.cpp row_tile.cpp
    running_sum.cpp sampling.cpp threads.cpp transfers.cpp vectors.cpp
  USES gyre_hal gyre_highway)
target_link_libraries(gyre_cpu PRIVATE OpenMP::OpenMP_CXX)
gyre_tests(cpu SOURCES host_pool_test.cpp host_room_test.cpp USES gyre_cpu)

# These checks keep a hash's state out of registers, which makes grinding take minutes.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=address" AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set_source_files_properties(hashing.cpp PROPERTIES COMPILE_OPTIONS
    "-fno-sanitize-address-use-after-scope;-fno-sanitize=alignment,null,object-size,pointer-overflow,vptr")
endif()
