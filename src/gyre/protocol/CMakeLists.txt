gyre_layer(protocol
  SOURCES
    check.cpp completion.cpp inputs.cpp plain_air.cpp secrecy.cpp state.cpp trace_sizes.cpp
    verify.cpp
  USES gyre_air gyre_check gyre_compute nlohmann_json::nlohmann_json)
