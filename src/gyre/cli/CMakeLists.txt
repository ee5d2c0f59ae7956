find_package(CLI11 REQUIRED GLOBAL)

add_executable(gyre_program
  arguments.cpp exit_guard.cpp launch.cpp main.cpp options.cpp
  commands/batch.cpp commands/compile.cpp commands/devices.cpp commands/inspect.cpp commands/plan.cpp
  commands/prove.cpp commands/timeline.cpp commands/trace.cpp commands/verify.cpp terminal/output.cpp
  bench/bench.cpp bench/bench_batch.cpp bench/fibonacci_workload.cpp bench/poseidon2_workload.cpp
  bench/reth_workload.cpp bench/sha256_workload.cpp bench/vm_workload.cpp bench/workloads.cpp)
gyre_compile_options(gyre_program)
gyre_precompile(gyre_program source)
target_link_libraries(gyre_program
  PRIVATE gyre_air_jobs gyre_fleet CLI11::CLI11 OpenMP::OpenMP_CXX)
set_source_files_properties(arguments.cpp PROPERTIES
  COMPILE_DEFINITIONS "GYRE_VERSION=\"${PROJECT_VERSION}\"" COMPILE_OPTIONS -O0
  SKIP_PRECOMPILE_HEADERS ON)
set_target_properties(gyre_program PROPERTIES OUTPUT_NAME gyre)

# The workload `sha256` is the example, built in.
set(sha256_air ${PROJECT_SOURCE_DIR}/examples/sha256/air.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sha256_air})
file(READ ${sha256_air} sha256_air_json)
configure_file(bench/sha256_example.hpp.in generated/gyre/cli/sha256_example.hpp @ONLY)

# The workload `vm` is the example, built in.
set(vm ${PROJECT_SOURCE_DIR}/examples/vm)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${vm}/air.json ${vm}/program.csv)
file(READ ${vm}/air.json vm_air_json)
file(READ ${vm}/program.csv vm_program_csv)
configure_file(bench/vm_example.hpp.in generated/gyre/cli/vm_example.hpp @ONLY)
target_include_directories(gyre_program PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
