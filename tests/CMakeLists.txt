add_subdirectory(simulator)
add_subdirectory(support)
add_subdirectory(engine)
add_subdirectory(ranks)
add_subdirectory(boundary)
add_subdirectory(processes)
add_subdirectory(assurance)

# The engine's unit tests lie beside their sources, but need the support above.
set(gyre ${PROJECT_SOURCE_DIR}/src/gyre)
gyre_tests(math SOURCES ${gyre}/math/math_test.cpp USES gyre_test_support)
gyre_tests(tape SOURCES ${gyre}/air/tape/graph_test.cpp USES gyre_test_support)
gyre_tests(jit SOURCES ${gyre}/gpu/jit/jit_test.cpp USES gyre_test_support)
