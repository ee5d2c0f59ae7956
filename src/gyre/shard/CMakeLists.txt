gyre_layer(shard
  SOURCES
    codeword.cpp fraction_tree.cpp merkle_tree.cpp pointwise.cpp rank.cpp row_sumcheck.cpp
    stacked_matrix.cpp transforms.cpp vectors.cpp
  USES gyre_hal)
