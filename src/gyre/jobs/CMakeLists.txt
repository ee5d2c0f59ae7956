gyre_layer(jobs
  SOURCES batch.cpp dispatcher.cpp lanes.cpp placement.cpp roster.cpp scheduler.cpp worker.cpp
  USES gyre_api Threads::Threads)
gyre_tests(scheduler SOURCES dispatcher_test.cpp placement_test.cpp scheduler_test.cpp
  USES gyre_jobs)
