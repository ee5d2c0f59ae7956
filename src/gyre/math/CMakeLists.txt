find_package(PkgConfig REQUIRED)
pkg_check_modules(HWY REQUIRED IMPORTED_TARGET GLOBAL libhwy>=1.0.3)

# For the code that includes packed/.
add_library(gyre_highway INTERFACE)
target_link_libraries(gyre_highway INTERFACE PkgConfig::HWY)
# Vectors are members of structs there, which rules out the targets whose size is not fixed.
target_compile_definitions(gyre_highway INTERFACE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
# The templates of this folder pass vectors outside any target, but are always inlined into one.
target_compile_options(gyre_highway INTERFACE -Wno-psabi)

gyre_layer(math
  SOURCES hash.cpp packed/integers.cpp packed/poseidon2.cpp packed/poseidon2_ifma.cpp
    packed/runs.cpp
  USES gyre_base)
target_link_libraries(gyre_math PRIVATE gyre_highway)
