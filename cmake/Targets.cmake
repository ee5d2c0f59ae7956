# Each folder of src/gyre is one static library and, where it has tests, one test program.

set(GYRE_TEST_OPTIMIZATION -O1)
# The layers export only what GYRE_API and GYRE_BEGIN_C mark. Tests and mock libraries stay visible.
set(GYRE_HIDDEN CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
include(${CMAKE_CURRENT_LIST_DIR}/Precompiled.cmake)

function(gyre_compile_options target)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
    -fno-semantic-interposition
    $<$<BOOL:${GYRE_WARNINGS_AS_ERRORS}>:-Werror>)
endfunction()

# gyre_layer(NAME SOURCES files... [USES libraries...])
function(gyre_layer name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_library(gyre_${name} STATIC ${ARG_SOURCES})
  gyre_compile_options(gyre_${name})
  set_target_properties(gyre_${name} PROPERTIES ${GYRE_HIDDEN})
  gyre_precompile(gyre_${name} source)
  target_link_libraries(gyre_${name} PUBLIC ${ARG_USES})
endfunction()

# gyre_tests(NAME SOURCES files... USES libraries...) builds tests/NAME_test, which runs in the
# project's root so that it finds examples/ and tests/vectors/.
function(gyre_tests name)
  if(NOT GYRE_BUILD_TESTS)
    return()
  endif()
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_executable(${name}_test ${ARG_SOURCES})
  gyre_compile_options(${name}_test)
  gyre_precompile(${name}_test tests)
  target_compile_options(${name}_test PRIVATE ${GYRE_TEST_OPTIMIZATION})
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name}_test PRIVATE ${ARG_USES} GTest::gmock GTest::gtest_main)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  gtest_discover_tests(${name}_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
endfunction()

include(GoogleTest)
