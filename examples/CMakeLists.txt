add_subdirectory(cpp)

add_executable(make_merkle_air merkle/make_air.cpp)
gyre_compile_options(make_merkle_air)
target_link_libraries(make_merkle_air PRIVATE gyre::gyre)
set_target_properties(make_merkle_air PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
add_test(NAME example_merkle_has_the_air_that_it_builds
  COMMAND sh -c "\"$0\" | cmp - \"$1\"" $<TARGET_FILE:make_merkle_air>
    ${CMAKE_CURRENT_SOURCE_DIR}/merkle/air.json)
