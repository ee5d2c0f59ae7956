find_package(CLI11 REQUIRED)

add_executable(gyre_program
  arguments.cpp bench.cpp commands.cpp fibonacci_workload.cpp main.cpp output.cpp
  poseidon2_workload.cpp progress_bar.cpp proof_parts.cpp setup.cpp signals.cpp
  statement_text.cpp status_line.cpp
  timeline.cpp)
gyre_compile_options(gyre_program)
target_link_libraries(gyre_program
  PRIVATE gyre::gyre CLI11::CLI11 nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX)
set_source_files_properties(arguments.cpp PROPERTIES
  COMPILE_DEFINITIONS "GYRE_VERSION=\"${PROJECT_VERSION}\"" COMPILE_OPTIONS -O0)
set_target_properties(gyre_program PROPERTIES OUTPUT_NAME gyre)

gyre_tests(cli
  SOURCES cli_test.cpp inspect_test.cpp swirl_test.cpp timeline_test.cpp tutorial_test.cpp
    watching_test.cpp
  USES gyre_io)
if(GYRE_BUILD_TESTS)
  add_dependencies(cli_test gyre_program)
  target_compile_definitions(cli_test PRIVATE "GYRE_PROGRAM=\"$<TARGET_FILE:gyre_program>\"")
endif()
