# The verifier, and all that it shares with the prover. It needs no device.
gyre_layer(swirl
  SOURCES
    expressions.cpp hashing.cpp height_bounds.cpp key_codec.cpp key_rules.cpp layout.cpp
    observe.cpp params.cpp params_json.cpp polynomials.cpp presets.cpp proof_codec.cpp security.cpp
    transcript.cpp
    verifier/gkr.cpp verifier/shape.cpp verifier/stacking.cpp verifier/verifier.cpp
    verifier/whir.cpp verifier/zerocheck.cpp
  USES gyre_air gyre_math)
target_link_libraries(gyre_swirl PRIVATE nlohmann_json::nlohmann_json)
