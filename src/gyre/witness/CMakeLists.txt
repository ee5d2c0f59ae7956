gyre_layer(witness SOURCES passes.cpp program.cpp rules.cpp USES gyre_math)
gyre_tests(witness SOURCES program_test.cpp USES gyre_witness)
