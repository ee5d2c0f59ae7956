# Reading the libraries' headers is two thirds of a typical file's compile time, so the presets read
# them once. clang-tidy runs without these, and so still finds a missing #include.

# gyre_precompile(TARGET KIND), where KIND is `source` or `tests`.
function(gyre_precompile target kind)
  if(NOT GYRE_PRECOMPILE_HEADERS)
    return()
  endif()
  # A compiler takes a precompiled header only under the flags that it was made with.
  target_link_libraries(${target} PRIVATE fmt::fmt OpenMP::OpenMP_CXX)
  target_compile_options(${target} PRIVATE -fPIC)
  if(kind STREQUAL source)
    set_target_properties(${target} PROPERTIES ${GYRE_HIDDEN})
  endif()
  # Clang would refuse a precompiled header from ccache, which has the times of older files in it.
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    target_compile_options(${target} PRIVATE "SHELL:-Xclang -fno-pch-timestamp")
  endif()
  if(NOT target STREQUAL gyre_${kind}_headers)
    target_precompile_headers(${target} REUSE_FROM gyre_${kind}_headers)
  endif()
endfunction()

function(gyre_declare_headers kind)
  set(target gyre_${kind}_headers)
  file(CONFIGURE OUTPUT ${target}.cpp CONTENT "")
  add_library(${target} OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/${target}.cpp)
  gyre_precompile(${target} ${kind})
  target_precompile_headers(${target} PRIVATE
    <algorithm> <array> <atomic> <bit> <charconv> <chrono> <condition_variable> <deque> <filesystem>
    <functional> <future> <map> <memory> <mutex> <numeric> <optional> <set> <span> <string>
    <thread> <unordered_map> <variant> <vector> <fmt/format.h> ${ARGN})
endfunction()

if(GYRE_PRECOMPILE_HEADERS)
  gyre_declare_headers(source)
  if(GYRE_BUILD_TESTS)
    gyre_declare_headers(tests <fstream> <random> <gmock/gmock.h> <nlohmann/json.hpp>)
    target_link_libraries(gyre_tests_headers PRIVATE GTest::gmock)
    target_compile_options(gyre_tests_headers PRIVATE ${GYRE_TEST_OPTIMIZATION})
  endif()
endif()
