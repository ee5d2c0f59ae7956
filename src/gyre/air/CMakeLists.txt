gyre_layer(air
  SOURCES
    air_file.cpp counts.cpp degree.cpp encoding.cpp expression_parser.cpp expression_tokens.cpp
    file_frame.cpp heights.cpp lets.cpp lookup_parser.cpp near_names.cpp place.cpp scope.cpp
    table_parser.cpp trace_files.cpp trace_folder.cpp value.cpp
  USES gyre_io gyre_math)

gyre_tests(air
  SOURCES
    air_file_test.cpp degree_test.cpp encoding_test.cpp expression_parser_test.cpp
    trace_files_test.cpp
  USES gyre_air)
