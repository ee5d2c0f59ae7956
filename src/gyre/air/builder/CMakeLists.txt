gyre_layer(builder
  SOURCES air_builder.cpp air_draft.cpp expr.cpp expr_writer.cpp table_builder.cpp
  USES gyre_air)
