gyre_layer(builder
  SOURCES air_builder.cpp expr.cpp expr_writer.cpp recipe_builder.cpp word32.cpp
  USES gyre_air nlohmann_json::nlohmann_json)
