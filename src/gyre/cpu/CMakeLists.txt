find_package(PkgConfig REQUIRED)
pkg_check_modules(HWY REQUIRED IMPORTED_TARGET libhwy>=1.0.3)

gyre_layer(cpu
  SOURCES
    chunk_maps.cpp columns.cpp cpu_ops.cpp fft.cpp fractions.cpp hashing.cpp host_pool.cpp
    interpreter.cpp pointwise.cpp poseidon2.cpp row_sums.cpp running_sum.cpp sampling.cpp
    threads.cpp transfers.cpp vectors.cpp
  USES gyre_hal PkgConfig::HWY)
target_link_libraries(gyre_cpu PRIVATE OpenMP::OpenMP_CXX)
# Vectors are members of structs here, which rules out the targets whose size is not fixed.
target_compile_definitions(gyre_cpu PUBLIC
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
# The templates of math/ pass vectors outside any target, but are always inlined into one.
target_compile_options(gyre_cpu PRIVATE -Wno-psabi)
