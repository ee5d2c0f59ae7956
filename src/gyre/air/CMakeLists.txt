gyre_layer(air
  SOURCES
    definition.cpp expressions.cpp file_frame.cpp heights.cpp lowering.cpp recipe.cpp
    parse/air_file.cpp parse/expression_parser.cpp parse/expression_tokens.cpp
    parse/formula_parser.cpp parse/lookup_parser.cpp parse/recipe_parser.cpp parse/scope.cpp
    parse/shifted_lets.cpp parse/table_parser.cpp parse/value.cpp
    traces/near_names.cpp traces/packed_trace.cpp traces/trace_files.cpp traces/trace_folder.cpp
    traces/trace_layout.cpp
  USES gyre_io gyre_math)
target_link_libraries(gyre_air PRIVATE OpenMP::OpenMP_CXX)

gyre_tests(air
  SOURCES
    definition_test.cpp builder/air_builder_test.cpp parse/air_file_test.cpp
    parse/expression_parser_test.cpp traces/packed_trace_test.cpp traces/trace_files_test.cpp
  USES gyre_builder)
