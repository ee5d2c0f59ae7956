gyre_layer(runtime
  SOURCES
    buffers.cpp completion.cpp device.cpp device_pool.cpp forecast.cpp planner.cpp
    prover.cpp ranks.cpp traces.cpp witness.cpp
    devices/choice.cpp devices/devices.cpp devices/peers.cpp devices/records.cpp
    devices/team.cpp devices/topology.cpp
  USES gyre_comm gyre_cpu gyre_gpu gyre_protocol gyre_shard)
target_link_libraries(gyre_runtime PRIVATE OpenMP::OpenMP_CXX)

gyre_tests(choice SOURCES devices/choice_test.cpp USES gyre_runtime)
