add_executable(make_sha256_air make_air.cpp)
gyre_compile_options(make_sha256_air)
target_link_libraries(make_sha256_air PRIVATE gyre::gyre)
set_target_properties(make_sha256_air PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
add_test(NAME example_sha256_has_the_air_that_it_builds
  COMMAND sh -c "\"$0\" | cmp - \"$1\"" $<TARGET_FILE:make_sha256_air>
    ${CMAKE_CURRENT_SOURCE_DIR}/air.json)
