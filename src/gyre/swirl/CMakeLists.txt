# The verifier, and all that it shares with the prover. It needs no device.
gyre_layer(swirl
  SOURCES expressions.cpp hashing.cpp layout.cpp observe.cpp polynomials.cpp transcript.cpp
  USES gyre_air gyre_math)
