# These use the shared library or a mock driver, so they stay out of build/tests/ and hence out of the bundle.
set(folder ${PROJECT_BINARY_DIR}/boundary)

add_library(mock_driver SHARED mock_driver.cpp)
gyre_compile_options(mock_driver)
set_target_properties(mock_driver PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${folder})
if(GYRE_NVCC)
  set(api ${PROJECT_SOURCE_DIR}/src/gyre/gpu/driver/cuda_api.hpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${api})
  file(READ ${api} text)
  string(REGEX MATCHALL "GYRE_IMPORT\\([A-Za-z0-9]+\\)" imports "${text}")
  list(TRANSFORM imports REPLACE GYRE_IMPORT GYRE_STUB)
  list(JOIN imports "\n" lines)
  file(CONFIGURE OUTPUT driver_imports.inc CONTENT "${lines}\n")
  target_sources(mock_driver PRIVATE driver_stubs.cpp mock_memory.cpp)
  target_include_directories(mock_driver PRIVATE ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
  target_include_directories(mock_driver SYSTEM PRIVATE ${GYRE_CUDA_INCLUDE_DIR})

  gyre_tests(cuda_driver SOURCES cuda_driver_test.cpp USES gyre_gpu mock_driver)
  set_target_properties(cuda_driver_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder})
endif()

# boundary_test calls every function that the C headers declare.
file(GLOB c_headers ${PROJECT_SOURCE_DIR}/src/gyre/capi/*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${c_headers})
set(lines)
foreach(header IN LISTS c_headers)
  file(READ ${header} text)
  string(REGEX MATCHALL "\n[a-z][a-z_* ]* gyre_[a-z_0-9]+\\(" declarations "${text}")
  list(TRANSFORM declarations REPLACE ".* (.+)\\(" "GYRE_ENTRY_POINT(\\1)\n")
  string(JOIN "" lines "${lines}" ${declarations})
endforeach()
file(CONFIGURE OUTPUT entry_points.inc CONTENT "${lines}")

gyre_tests(boundary SOURCES allocator.cpp boundary_test.cpp USES gyre_shared mock_driver)
target_include_directories(boundary_test PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(boundary_test PRIVATE GYRE_HAS_CUDA=$<BOOL:${GYRE_NVCC}>)
target_link_options(boundary_test PRIVATE LINKER:--no-as-needed)
set_target_properties(boundary_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder})

enable_language(C)
add_executable(prove_from_c ${PROJECT_SOURCE_DIR}/examples/c/prove.c)
target_compile_options(prove_from_c PRIVATE
  -Wall -Wextra -Wpedantic -Wconversion $<$<BOOL:${GYRE_WARNINGS_AS_ERRORS}>:-Werror>)
target_link_libraries(prove_from_c PRIVATE gyre_shared)
set_target_properties(prove_from_c PROPERTIES
  C_STANDARD 99 C_EXTENSIONS OFF RUNTIME_OUTPUT_DIRECTORY ${folder})
add_test(NAME example_prove_from_c COMMAND prove_from_c)
