gyre_layer(protocol SOURCES check.cpp inputs.cpp state.cpp verify.cpp
  USES gyre_air gyre_check nlohmann_json::nlohmann_json)
