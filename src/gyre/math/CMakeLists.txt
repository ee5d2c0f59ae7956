gyre_layer(math SOURCES hash.cpp USES gyre_base)
