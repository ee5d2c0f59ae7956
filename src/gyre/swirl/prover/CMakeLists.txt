gyre_layer(swirl_prover
  SOURCES
    chunk_polynomials.cpp gkr.cpp prover.cpp proving_key.cpp stacking.cpp table_tapes.cpp whir.cpp
    zerocheck.cpp zerocheck_terms.cpp
  USES gyre_swirl gyre_shard)
