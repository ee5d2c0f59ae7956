find_package(rapidcheck REQUIRED)

gyre_tests(assurance
  SOURCES
    circle_rules_test.cpp forger_test.cpp hiding_test.cpp lifetimes_test.cpp limits_test.cpp
    properties_test.cpp shapes_test.cpp soak_test.cpp steps_rules_test.cpp storage_test.cpp
    swirl_properties_test.cpp swirl_rules_test.cpp
  USES gyre_test_jobs rapidcheck)

# A program of its own, since it replaces the channel.
gyre_tests(hiding_map SOURCES deaf_channel.cpp hiding_map_test.cpp USES gyre_test_support)

# A program of its own, since it replaces `new`.
gyre_tests(growth SOURCES growth_test.cpp ../boundary/allocator.cpp
  USES gyre_test_jobs OpenMP::OpenMP_CXX)
