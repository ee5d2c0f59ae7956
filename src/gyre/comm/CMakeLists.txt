gyre_layer(comm
  SOURCES groups.cpp mpi.cpp process_groups.cpp processes.cpp
  USES gyre_hal Threads::Threads ${CMAKE_DL_LIBS})
