gyre_layer(air
  SOURCES
    parse/air_file.cpp expressions.cpp definition.cpp parse/expression_parser.cpp parse/expression_tokens.cpp
    file_frame.cpp heights.cpp parse/lets.cpp parse/lookup_parser.cpp parse/near_names.cpp parse/place.cpp parse/scope.cpp
    parse/table_parser.cpp traces/trace_files.cpp traces/trace_folder.cpp traces/trace_layout.cpp parse/value.cpp
  USES gyre_io gyre_math)

gyre_tests(air
  SOURCES
    parse/air_file_test.cpp expressions_test.cpp definition_test.cpp parse/expression_parser_test.cpp
    traces/trace_files_test.cpp
  USES gyre_air)
