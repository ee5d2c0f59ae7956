gyre_layer(test_support
  SOURCES backends.cpp columns.cpp random_tape.cpp reference.cpp vectors.cpp
  USES gyre_circle_prover gyre_cpu gyre_gpu gyre_simulator gyre_swirl_prover GTest::gmock)
