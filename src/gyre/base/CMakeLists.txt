gyre_layer(base SOURCES text.cpp USES fmt::fmt)
gyre_tests(base SOURCES bytes_test.cpp text_test.cpp USES gyre_base)
