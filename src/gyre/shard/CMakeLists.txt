gyre_layer(shard
  SOURCES
    blocks.cpp openings.cpp owners.cpp pages.cpp programs.cpp rank.cpp table.cpp
    trace_rows.cpp transforms.cpp witness.cpp
    fri/extender.cpp fri/imports.cpp fri/leaf_prefix.cpp fri/masking.cpp fri/merkle_tree.cpp
    fri/pointwise.cpp
    sumcheck/chunk_sums.cpp sumcheck/codeword.cpp sumcheck/fraction_tree.cpp
    sumcheck/layer_sumcheck.cpp sumcheck/local_sumcheck.cpp sumcheck/product_sumcheck.cpp
    sumcheck/row_sumcheck.cpp
    sumcheck/stacked_matrix.cpp sumcheck/vectors.cpp
  USES gyre_hal)
target_link_libraries(gyre_shard PRIVATE OpenMP::OpenMP_CXX)
