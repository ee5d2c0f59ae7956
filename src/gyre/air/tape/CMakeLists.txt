gyre_layer(tape SOURCES graph.cpp tape.cpp USES gyre_math)
