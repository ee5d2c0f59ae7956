add_subdirectory(cpp)

# The examples whose air.json a builder prints.
foreach(name merkle sha256)
  add_executable(make_${name}_air ${name}/make_air.cpp)
  gyre_compile_options(make_${name}_air)
  target_link_libraries(make_${name}_air PRIVATE gyre::gyre)
  set_target_properties(make_${name}_air PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
  add_test(NAME example_${name}_has_the_air_that_it_builds
    COMMAND sh -c "\"$0\" | cmp - \"$1\"" $<TARGET_FILE:make_${name}_air>
      ${CMAKE_CURRENT_SOURCE_DIR}/${name}/air.json)
endforeach()
