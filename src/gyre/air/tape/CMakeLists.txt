gyre_layer(tape SOURCES graph.cpp lowering.cpp tape.cpp USES gyre_math)
