#pragma once

// Stwo's commitment scheme and its `prove`, over any trees and components. The C++ header
// gyre/api/circle_trees.hpp says more about each function. `progress` may be null.

#include "gyre/capi/channel.h"
#include "gyre/capi/prover.h"
#include "gyre/capi/witness.h"

GYRE_BEGIN_C

typedef uint32_t gyre_graph_op;
enum {
  GYRE_GRAPH_CONSTANT = 0,   // The first operand is the value.
  GYRE_GRAPH_PARAMETER = 1,  // Its index in the component's parameters.
  GYRE_GRAPH_CELL = 2,       // An index in the component's columns, then one in that one's mask.
  // The operands of the rest are earlier nodes.
  GYRE_GRAPH_ADD = 3,
  GYRE_GRAPH_SUBTRACT = 4,
  GYRE_GRAPH_MULTIPLY = 5,
  GYRE_GRAPH_JOIN = 6,  // The element of QM31 with four coordinates from M31.
};

typedef struct gyre_graph_node {
  gyre_graph_op op;
  uint32_t operands[4];  // Those that it does not use are zero.
} gyre_graph_node;

typedef struct gyre_graph_fraction {
  uint32_t numerator;
  uint32_t denominator;
} gyre_graph_fraction;

typedef struct gyre_sampled_column {
  uint32_t tree;
  uint32_t column;
  const int32_t* mask;  // The row offsets at which it is sampled, in order.
  size_t n_offsets;
} gyre_sampled_column;

typedef struct gyre_component {
  const char* name;
  uint32_t log_rows;
  const gyre_graph_node* nodes;
  size_t n_nodes;
  const uint32_t* constraints;  // Nodes that are zero on every row, those of LogUp included.
  size_t n_constraints;
  const gyre_graph_fraction* batches;  // The sum of each batch of lookups.
  size_t n_batches;
  const gyre_sampled_column* columns;
  size_t n_columns;
  const uint32_t* parameters;
  size_t n_parameters;
} gyre_component;

// A column as Stwo's SimdBackend leaves it: in host memory of its own, in stored order, and with
// some zeros stored as the modulus.
typedef struct gyre_loose_column {
  const uint32_t* data;
  size_t n_rows;
} gyre_loose_column;

// Extended columns and their Merkle tree, on a device, for any number of proofs.
typedef struct gyre_tree gyre_tree;
typedef struct gyre_tree_builder gyre_tree_builder;

typedef struct gyre_tree_outline {
  const uint32_t* log_rows;  // Of each of its loose columns.
  size_t n_columns;
} gyre_tree_outline;

// A proof that is still to be made: the trees that are committed, then those of loose columns, then
// those of witnesses, and then one from `gyre_tree_builder_add_lookups` if `adds_lookups`.
typedef struct gyre_proof_outline {
  size_t struct_size;
  const gyre_tree* const* committed;
  size_t n_committed;
  const gyre_tree_outline* trees;
  size_t n_trees;
  const gyre_component* components;
  size_t n_components;
  bool adds_lookups;
  bool samples_all_of_tree_0;
  const gyre_witness* witnesses;
  size_t n_witnesses;
} gyre_proof_outline;

// How such a proof uses a device's memory. It keeps no tree alive.
typedef struct gyre_tree_plan gyre_tree_plan;

gyre_status gyre_plan_trees(const gyre_device* device, const gyre_circle_settings* settings,
                            const gyre_proof_outline* outline, gyre_tree_plan** plan);
// Whether everything stays on the device, which is the fastest tier.
gyre_status gyre_tree_plan_is_resident(const gyre_tree_plan* plan, bool* is_resident);
void gyre_tree_plan_free(gyre_tree_plan* plan);

gyre_status gyre_tree_builder_new(const gyre_device* device, const gyre_circle_settings* settings,
                                  gyre_tree_builder** builder);
void gyre_tree_builder_free(gyre_tree_builder* builder);

gyre_status gyre_tree_builder_follow(gyre_tree_builder* builder, const gyre_tree_plan* plan);
gyre_status gyre_tree_builder_expect(gyre_tree_builder* builder, size_t n_cells);
gyre_status gyre_tree_builder_add_columns(gyre_tree_builder* builder,
                                          const gyre_trace_view* const* traces, size_t n_traces,
                                          const gyre_progress* progress);
gyre_status gyre_tree_builder_add_loose_columns(gyre_tree_builder* builder,
                                                const gyre_loose_column* columns, size_t n_columns,
                                                const gyre_progress* progress);
gyre_status gyre_tree_builder_add_witness(gyre_tree_builder* builder, const gyre_witness* witness,
                                          const gyre_progress* progress);
// `sums` has room for one for each component.
gyre_status gyre_tree_builder_add_lookups(gyre_tree_builder* builder, const gyre_tree* const* trees,
                                          size_t n_trees, const gyre_component* components,
                                          size_t n_components, const gyre_progress* progress,
                                          gyre_qm31* sums);
// The builder is then good only to be freed.
gyre_status gyre_tree_builder_commit(gyre_tree_builder* builder, const gyre_progress* progress,
                                     gyre_tree** tree);

gyre_status gyre_tree_root(const gyre_tree* tree, gyre_digest* root);
void gyre_tree_free(gyre_tree* tree);

typedef struct gyre_tree_prove_options {
  size_t struct_size;
  gyre_progress progress;
  bool samples_all_of_tree_0;
  bool wants_paths;
} gyre_tree_prove_options;

// `proof` takes the bytes of "A proof of trees" in docs/specification/formats.md. `options` may be
// null.
gyre_status gyre_prove_trees(const gyre_circle_settings* settings, const gyre_tree* const* trees,
                             size_t n_trees, const gyre_component* components, size_t n_components,
                             const gyre_qm31* coefficient, const gyre_tree_prove_options* options,
                             gyre_channel* channel, gyre_bytes* proof);

gyre_status gyre_grind(const gyre_device* device, const gyre_channel* channel, uint32_t n_bits,
                       uint64_t* nonce);

gyre_status gyre_compile_components(const gyre_device* device, const gyre_component* components,
                                    size_t n_components);
gyre_status gyre_device_n_graph_programs(const gyre_device* device, size_t* count);

GYRE_END_C
