gyre_layer(shard SOURCES merkle_tree.cpp pointwise.cpp rank.cpp transforms.cpp USES gyre_hal)
