gyre_layer(hal
  SOURCES arena.cpp memory.cpp row_hashing.cpp
  USES gyre_air gyre_tape gyre_witness)
target_link_libraries(gyre_hal PRIVATE OpenMP::OpenMP_CXX)
