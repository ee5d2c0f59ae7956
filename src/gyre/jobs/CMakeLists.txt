gyre_layer(jobs
  SOURCES batch.cpp device_worker.cpp dispatcher.cpp lanes.cpp placement.cpp scheduler.cpp
  USES gyre_api Threads::Threads)
target_link_libraries(gyre_jobs PRIVATE gyre_asio)
gyre_tests(scheduler
  SOURCES dispatcher_test.cpp placement_test.cpp scheduler_test.cpp
  USES gyre_jobs)

gyre_layer(file_jobs
  SOURCES
    files/claims.cpp files/executor.cpp files/file_batch.cpp files/job_file.cpp files/job_kind.cpp
    files/outputs.cpp files/receipt.cpp files/results.cpp files/roots.cpp processes/child.cpp
    processes/hosts.cpp processes/messages.cpp processes/worker_process.cpp
  USES gyre_jobs nlohmann_json::nlohmann_json)
find_file(GYRE_XXHASH_HEADER xxhash.h REQUIRED)
cmake_path(GET GYRE_XXHASH_HEADER PARENT_PATH xxhash_folder)
set_source_files_properties(files/receipt.cpp PROPERTIES
  COMPILE_OPTIONS "-idirafter;${xxhash_folder}")

add_subdirectory(fleet)

if(GYRE_BUILD_PROGRAM OR GYRE_BUILD_PYTHON)
  gyre_layer(air_jobs
    SOURCES air/air_job.cpp air/air_job_line.cpp air/air_jobs.cpp air/air_runner.cpp
    USES gyre_file_jobs)
endif()
