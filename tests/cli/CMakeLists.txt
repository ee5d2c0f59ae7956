set(cli ${PROJECT_SOURCE_DIR}/src/gyre/cli)
gyre_tests(cli
  SOURCES
    batch_jobs_test.cpp batch_processes_test.cpp bench_test.cpp cli_test.cpp
    computed_test.cpp devices_test.cpp file_guard_test.cpp
    host_limits_test.cpp plan_test.cpp probe_test.cpp secrets_test.cpp security_test.cpp
    stored_files_test.cpp swirl_test.cpp timeline_test.cpp tutorial_test.cpp watching_test.cpp
    ${cli}/commands/timeline.cpp ${cli}/exit_guard.cpp
  USES gyre_io nlohmann_json::nlohmann_json)
add_dependencies(cli_test gyre_program gyre_simulated)
target_compile_definitions(cli_test PRIVATE "GYRE_PROGRAM=\"$<TARGET_FILE:gyre_program>\"")
add_test(NAME LimitsPage.HasTheLimitsThatMessagesGive
  COMMAND ${CMAKE_COMMAND} -E env GYRE_PROGRAM=$<TARGET_FILE:gyre_program>
    python3 ${CMAKE_CURRENT_SOURCE_DIR}/limits_page_test.py)
