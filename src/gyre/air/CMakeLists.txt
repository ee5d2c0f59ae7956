gyre_layer(air
  SOURCES
    air_file.cpp degree.cpp encoding.cpp expression_parser.cpp expression_tokens.cpp lets.cpp
    lookup_parser.cpp place.cpp scope.cpp table_parser.cpp trace_files.cpp value.cpp
  USES gyre_io)
