find_package(CLI11 REQUIRED GLOBAL)
find_file(GYRE_XXHASH_HEADER xxhash.h REQUIRED)

add_executable(gyre_program
  arguments.cpp bench/bench.cpp commands/commands.cpp commands/devices.cpp main.cpp terminal/output.cpp terminal/progress_bar.cpp
  commands/setup.cpp signals.cpp terminal/statement_text.cpp terminal/status_line.cpp commands/timeline.cpp)
target_sources(gyre_program PRIVATE
  bench/fibonacci_workload.cpp bench/poseidon2_workload.cpp bench/reth_profile.cpp bench/reth_workload.cpp bench/vm_workload.cpp
  bench/workloads.cpp)
target_sources(gyre_program PRIVATE exit_guard.cpp commands/file_guard.cpp launch.cpp commands/plan.cpp)
target_sources(gyre_program PRIVATE
  batch/child.cpp batch/claims.cpp batch/command.cpp batch/hosts.cpp batch/job.cpp
  batch/job_runner.cpp batch/job_source.cpp batch/messages.cpp batch/receipt.cpp
  batch/results.cpp batch/serve.cpp batch/socket.cpp batch/worker_process.cpp bench/bench_batch.cpp)
gyre_compile_options(gyre_program)
gyre_precompile(gyre_program source)
target_link_libraries(gyre_program
  PRIVATE gyre_jobs CLI11::CLI11 nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX)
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
configure_file(bench/vm_example.hpp.in generated/gyre/cli/vm_example.hpp @ONLY)
target_include_directories(gyre_program PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
