# The verifier, and all that it shares with the prover. It needs no device.
gyre_layer(swirl
  SOURCES
    air_rules.cpp hashing.cpp layout.cpp polynomials.cpp settings.cpp
    proof_system.cpp security.cpp transcript.cpp
    format/files.cpp format/json.cpp format/key_codec.cpp format/key_rules.cpp
    format/proof_codec.cpp
    keygen/agreement.cpp keygen/key_constraints.cpp keygen/keygen.cpp
    verifier/stacking.cpp verifier/verifier.cpp
    verifier/whir.cpp verifier/zerocheck.cpp
  USES gyre_protocol)

gyre_tests(swirl
  SOURCES format/key_codec_test.cpp keygen/keygen_test.cpp settings_test.cpp verifier/verifier_test.cpp
  USES gyre_swirl)

gyre_layer(swirl_prover
  SOURCES
    prover/chunk_polynomials.cpp prover/gkr.cpp prover/prover.cpp prover/proving_key.cpp
    prover/stacking.cpp prover/whir.cpp prover/zerocheck.cpp
  USES gyre_swirl gyre_shard)

gyre_layer(swirl_driver
  SOURCES driver/driver.cpp driver/fixed_columns.cpp driver/key_prover.cpp driver/key_setup.cpp
    driver/keyed_prover.cpp driver/table_rules.cpp driver/tables.cpp
  USES gyre_builder gyre_runtime gyre_swirl_prover)
