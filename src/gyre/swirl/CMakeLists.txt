# The verifier, and all that it shares with the prover. It needs no device.
gyre_layer(swirl
  SOURCES
    keygen/agreement.cpp air_rules.cpp keygen/expressions.cpp format/files.cpp hashing.cpp keygen/height_bounds.cpp
    format/key_codec.cpp keygen/key_constraints.cpp format/key_rules.cpp keygen/keygen.cpp layout.cpp keygen/node_builder.cpp
    observe.cpp params.cpp format/params_json.cpp polynomials.cpp presets.cpp proof_system.cpp format/proof_codec.cpp security.cpp
    format/statement_json.cpp transcript.cpp
    verifier/gkr.cpp verifier/shape.cpp verifier/stacking.cpp verifier/statement.cpp
    verifier/verifier.cpp verifier/whir.cpp verifier/zerocheck.cpp
  USES gyre_protocol)

gyre_tests(swirl
  SOURCES format/key_codec_test.cpp keygen/keygen_test.cpp settings_test.cpp verifier/verifier_test.cpp
  USES gyre_swirl)

gyre_layer(swirl_prover
  SOURCES
    prover/chunk_polynomials.cpp prover/gkr.cpp prover/prover.cpp prover/proving_key.cpp prover/stacking.cpp prover/table_tapes.cpp prover/whir.cpp
    prover/zerocheck.cpp prover/zerocheck_terms.cpp
  USES gyre_swirl gyre_shard)

gyre_layer(swirl_driver
  SOURCES driver/driver.cpp driver/key_prover.cpp driver/table_rules.cpp driver/tables.cpp
  USES gyre_builder gyre_runtime gyre_swirl_prover)
