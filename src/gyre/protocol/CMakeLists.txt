gyre_layer(protocol SOURCES check.cpp inputs.cpp keyless.cpp state.cpp
  USES gyre_air gyre_check nlohmann_json::nlohmann_json)
