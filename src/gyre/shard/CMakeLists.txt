gyre_layer(shard
  SOURCES
    blocks.cpp sumcheck/chunk_sums.cpp sumcheck/codeword.cpp sumcheck/fraction_tree.cpp grinding.cpp fri/imports.cpp
    sumcheck/layer_sumcheck.cpp sumcheck/local_sumcheck.cpp fri/merkle_tree.cpp openings.cpp pages.cpp fri/pointwise.cpp
    programs.cpp rank.cpp sumcheck/row_sumcheck.cpp sumcheck/stacked_matrix.cpp table.cpp
    top_layers.cpp trace_rows.cpp transforms.cpp sumcheck/vectors.cpp
  USES gyre_hal)
target_link_libraries(gyre_shard PRIVATE OpenMP::OpenMP_CXX)
