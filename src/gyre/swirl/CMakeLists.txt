# The verifier, and all that it shares with the prover. It needs no device.
gyre_layer(swirl
  SOURCES
    agreement.cpp air_rules.cpp expressions.cpp files.cpp hashing.cpp height_bounds.cpp
    key_codec.cpp key_constraints.cpp key_rules.cpp keygen.cpp layout.cpp node_builder.cpp
    observe.cpp params.cpp params_json.cpp polynomials.cpp presets.cpp proof_codec.cpp security.cpp
    statement_json.cpp transcript.cpp
    verifier/gkr.cpp verifier/shape.cpp verifier/stacking.cpp verifier/statement.cpp
    verifier/verifier.cpp verifier/whir.cpp verifier/zerocheck.cpp
  USES gyre_air gyre_math)
target_link_libraries(gyre_swirl PRIVATE nlohmann_json::nlohmann_json)

gyre_tests(swirl
  SOURCES key_codec_test.cpp keygen_test.cpp settings_test.cpp verifier/verifier_test.cpp
  USES gyre_swirl)
