find_package(CLI11 REQUIRED GLOBAL)
find_file(GYRE_XXHASH_HEADER xxhash.h REQUIRED)

add_executable(gyre_program
  arguments.cpp bench.cpp commands.cpp devices.cpp main.cpp output.cpp progress_bar.cpp proof_parts.cpp
  setup.cpp signals.cpp statement_text.cpp status_line.cpp timeline.cpp)
target_sources(gyre_program PRIVATE
  fibonacci_workload.cpp poseidon2_workload.cpp reth_profile.cpp reth_workload.cpp vm_workload.cpp
  workloads.cpp)
target_sources(gyre_program PRIVATE exit_guard.cpp file_guard.cpp launch.cpp plan.cpp)
target_sources(gyre_program PRIVATE
  batch/child.cpp batch/claims.cpp batch/command.cpp batch/hosts.cpp batch/job.cpp
  batch/job_runner.cpp batch/job_source.cpp batch/messages.cpp batch/receipt.cpp
  batch/results.cpp batch/serve.cpp batch/socket.cpp batch/worker_process.cpp bench_batch.cpp)
gyre_compile_options(gyre_program)
gyre_precompile(gyre_program source)
target_link_libraries(gyre_program
  PRIVATE gyre_api CLI11::CLI11 nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX)
set_source_files_properties(arguments.cpp PROPERTIES
  COMPILE_DEFINITIONS "GYRE_VERSION=\"${PROJECT_VERSION}\"" COMPILE_OPTIONS -O0
  SKIP_PRECOMPILE_HEADERS ON)
cmake_path(GET GYRE_XXHASH_HEADER PARENT_PATH xxhash_folder)
set_source_files_properties(batch/receipt.cpp PROPERTIES COMPILE_OPTIONS "-idirafter;${xxhash_folder}")
set_target_properties(gyre_program PROPERTIES OUTPUT_NAME gyre)

# The workload `vm` is the example, built in.
set(vm ${PROJECT_SOURCE_DIR}/examples/vm)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${vm}/air.json ${vm}/program.csv)
file(READ ${vm}/air.json vm_air_json)
file(READ ${vm}/program.csv vm_program_csv)
configure_file(vm_example.hpp.in generated/gyre/cli/vm_example.hpp @ONLY)
target_include_directories(gyre_program PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

gyre_tests(cli
  SOURCES bench_test.cpp cli_test.cpp devices_test.cpp inspect_test.cpp security_test.cpp stored_files_test.cpp swirl_test.cpp
    timeline.cpp timeline_test.cpp tutorial_test.cpp watching_test.cpp
  USES gyre_io)
if(GYRE_BUILD_TESTS)
  target_sources(cli_test PRIVATE batch/hosts_test.cpp batch/jobs_test.cpp batch/processes_test.cpp
    environment_test.cpp file_guard_test.cpp exit_guard.cpp exit_guard_test.cpp host_limits_test.cpp plan_test.cpp)
  target_link_libraries(cli_test PRIVATE nlohmann_json::nlohmann_json)
  add_dependencies(cli_test gyre_program)
  target_compile_definitions(cli_test PRIVATE "GYRE_PROGRAM=\"$<TARGET_FILE:gyre_program>\"")
endif()
