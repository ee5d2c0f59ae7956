#pragma once

// Circle's lower level: the caller owns the transcript, as in Stwo, and so decides what it binds.

#include "gyre/capi/channel.h"
#include "gyre/capi/prover.h"

GYRE_BEGIN_C

// One proof. Its steps go in the order below, with the two for lookups only if it has lookups.
typedef struct gyre_steps gyre_steps;
// Stwo's StarkProof.
typedef struct gyre_stark_proof gyre_stark_proof;

// A lookup's denominator is bus number + α·v₁ + α²·v₂ + ... - z.
typedef struct gyre_lookup_challenges {
  gyre_qm31 z;
  gyre_qm31 alpha;
} gyre_lookup_challenges;

// `settings` may be null. The traces' data must last until gyre_steps_compute_lookups returns, or
// without lookups gyre_steps_commit_main.
gyre_status gyre_steps_new(const gyre_prover* prover, const gyre_traces* traces,
                           const gyre_circle_settings* settings, gyre_steps** steps);
void gyre_steps_free(gyre_steps* steps);

// With the lifting size set, if the heights need one.
gyre_status gyre_steps_settings(const gyre_steps* steps, gyre_circle_settings* settings);
gyre_status gyre_steps_has_lookups(const gyre_steps* steps, bool* has_lookups);

// The caller mixes each root, and whatever else its verifier will.
gyre_status gyre_steps_fixed_root(const gyre_steps* steps, gyre_digest* root);
gyre_status gyre_steps_commit_main(gyre_steps* steps, gyre_digest* root);
// The sum of each present table with lookups. They last as long as the handle.
gyre_status gyre_steps_compute_lookups(gyre_steps* steps, const gyre_lookup_challenges* challenges,
                                       const gyre_qm31** sums, size_t* n_sums);
gyre_status gyre_steps_commit_lookups(gyre_steps* steps, gyre_digest* root);
// Stwo's `prove`. `report` may be null.
gyre_status gyre_steps_finish(gyre_steps* steps, gyre_channel* channel, gyre_stark_proof** proof,
                              gyre_report** report);

// At any time before the finish: the nonce that Stwo's SimdBackend would find.
gyre_status gyre_steps_grind(const gyre_steps* steps, const gyre_channel* channel, uint32_t n_bits,
                             uint64_t* nonce);

void gyre_stark_proof_free(gyre_stark_proof* proof);
// Of the fixed, the main, the lookup (if any) and the composition tree. They last as long as the
// handle.
gyre_status gyre_stark_proof_roots(const gyre_stark_proof* proof, const gyre_digest** roots,
                                   size_t* n_roots);
// Stwo's serde JSON, without white space.
gyre_status gyre_stark_proof_export(const gyre_stark_proof* proof, gyre_bytes* json);

// What the caller's transcript has fixed by the time of the finish.
typedef struct gyre_step_statement {
  size_t struct_size;
  const gyre_circle_settings* settings;  // May be null.
  const gyre_table_rows* tables;         // The present ones.
  size_t n_tables;
  const gyre_public_value* public_values;
  size_t n_public_values;
  gyre_lookup_challenges challenges;
  const gyre_qm31* lookup_sums;
  size_t n_lookup_sums;
  // With zero, the heights may not undercut what settings of 64 bits or more give on tall tables,
  // up to 88.
  uint32_t min_security_bits;
} gyre_step_statement;

// Stwo's `verify`, on a channel that has absorbed every root of the proof but the last. Alone it
// establishes nothing: "Owning the transcript" in docs/reference/lower-levels.md lists what the
// caller must do too.
gyre_status gyre_verify_steps(const gyre_air* air, const gyre_step_statement* statement,
                              const gyre_stark_proof* proof, gyre_channel* channel);

GYRE_END_C
