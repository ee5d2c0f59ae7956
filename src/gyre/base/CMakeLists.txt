gyre_layer(base SOURCES text.cpp USES fmt::fmt)
