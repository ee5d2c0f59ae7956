# The verifier, and all that it shares with the prover. It needs no device.
gyre_layer(swirl
  SOURCES
    keygen/agreement.cpp air_rules.cpp keygen/expressions.cpp format/files.cpp hashing.cpp keygen/height_bounds.cpp
    format/key_codec.cpp keygen/key_constraints.cpp format/key_rules.cpp keygen/keygen.cpp layout.cpp keygen/node_builder.cpp
    observe.cpp params.cpp format/params_json.cpp polynomials.cpp presets.cpp format/proof_codec.cpp security.cpp
    format/statement_json.cpp transcript.cpp
    verifier/gkr.cpp verifier/shape.cpp verifier/stacking.cpp verifier/statement.cpp
    verifier/verifier.cpp verifier/whir.cpp verifier/zerocheck.cpp
  USES gyre_air gyre_math)
target_link_libraries(gyre_swirl PRIVATE nlohmann_json::nlohmann_json)

gyre_tests(swirl
  SOURCES format/key_codec_test.cpp keygen/keygen_test.cpp settings_test.cpp verifier/verifier_test.cpp
  USES gyre_swirl)
