gyre_layer(comm
  SOURCES groups.cpp mpi.cpp process_groups.cpp processes.cpp replay.cpp
  USES gyre_hal gyre_io Threads::Threads ${CMAKE_DL_LIBS})
