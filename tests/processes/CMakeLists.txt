add_library(mock_nccl MODULE mock_nccl.cpp)
add_executable(group_check group_check.cpp)
target_link_libraries(group_check PRIVATE gyre_runtime gyre_simulator)
foreach(target mock_nccl group_check)
  gyre_compile_options(${target})
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endforeach()

gyre_tests(processes SOURCES finish_test.cpp groups_test.cpp proofs_test.cpp USES gyre_comm gyre_io)
add_dependencies(processes_test group_check gyre_program gyre_simulated mock_nccl)
target_compile_definitions(processes_test PRIVATE "GYRE_PROGRAM=\"$<TARGET_FILE:gyre_program>\"")
