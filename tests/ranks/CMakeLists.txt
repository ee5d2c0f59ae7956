gyre_layer(test_jobs SOURCES jobs.cpp shaped_jobs.cpp USES gyre_jobs gyre_test_support)

gyre_tests(ranks
  SOURCES
    faults_test.cpp least_budget_test.cpp machines_test.cpp packed_traces_test.cpp planner_test.cpp
    replay_test.cpp same_bytes_test.cpp sweeps_test.cpp traffic_test.cpp
  USES gyre_test_jobs)
