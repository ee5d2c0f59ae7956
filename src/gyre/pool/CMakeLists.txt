gyre_layer(pool
  SOURCES choice.cpp measure.cpp open_device.cpp process_rank.cpp survey.cpp team.cpp topology.cpp
    peers.cpp
  USES gyre_comm gyre_cpu gyre_gpu)
target_link_libraries(gyre_pool PRIVATE OpenMP::OpenMP_CXX)
