#include "gyre/capi/circle_trees.h"

#include "gyre/api/circle_trees.hpp"
#include "gyre/base/utility.hpp"
#include "gyre/capi/handles.hpp"
#include "gyre/circle/format/proof.hpp"

struct gyre_tree {
  gyre::circle::Tree value;
};

struct gyre_tree_plan {
  gyre::circle::TreePlan value;
};

struct gyre_tree_builder {
  gyre::circle::TreeBuilder value;
};

namespace gyre::capi {
namespace {

static_assert(GYRE_GRAPH_JOIN == static_cast<uint32_t>(circle::GraphNode::Op::kJoin));

circle::GraphComponent component_of(const gyre_component& given) {
  circle::GraphComponent component{
      .name = std::string(text(given.name, "name")),
      .log_rows = given.log_rows,
      .graph = {.nodes = copy_of<circle::GraphNode>(given.nodes, given.n_nodes, "nodes"),
                .n_parameters = static_cast<uint32_t>(given.n_parameters),
                .constraints =
                    copy_of<uint32_t>(given.constraints, given.n_constraints, "constraints"),
                .batches =
                    copy_of<circle::GraphFraction>(given.batches, given.n_batches, "batches")},
      .parameters = copy_of<M31>(given.parameters, given.n_parameters, "parameters")};
  for (const gyre_sampled_column& column : span_of(given.columns, given.n_columns, "columns")) {
    component.columns.push_back({column.tree, column.column});
    component.graph.masks.push_back(copy_of<int32_t>(column.mask, column.n_offsets, "mask"));
  }
  return component;
}

std::vector<circle::GraphComponent> components_of(const gyre_component* given, size_t count) {
  return map_vector(span_of(given, count, "components"), component_of);
}

std::vector<circle::Tree> trees_of(const gyre_tree* const* given, size_t count) {
  return map_vector(span_of(given, count, "trees"),
                    [&](const gyre_tree* tree) { return need(tree, "a tree").value; });
}

circle::OnStage on_stage_of(const gyre_progress* progress) {
  return progress == nullptr ? nullptr : from_c(*progress);
}

}  // namespace
}  // namespace gyre::capi

using namespace gyre::capi;

gyre_status gyre_plan_trees(const gyre_device* device, const gyre_circle_settings* settings,
                            const gyre_proof_outline* outline, gyre_tree_plan** plan) {
  return give(plan, "plan", [&] {
    const gyre_proof_outline known = read_struct(&need(outline, "outline"), "outline");
    const std::vector committed = trees_of(known.committed, known.n_committed);
    const std::vector components = components_of(known.components, known.n_components);
    const std::vector witnesses = list_from_c(known.witnesses, known.n_witnesses, "witnesses");
    gyre::circle::ProofOutline whole{
        committed, {}, known.adds_lookups, components, known.samples_all_of_tree_0, witnesses};
    for (const gyre_tree_outline& tree : span_of(known.trees, known.n_trees, "trees")) {
      whole.log_rows.push_back(copy_of<uint32_t>(tree.log_rows, tree.n_columns, "log_rows"));
    }
    return new gyre_tree_plan{
        gyre::circle::plan_trees(need(device, "device").value, from_c(settings), whole)};
  });
}

gyre_status gyre_tree_plan_is_resident(const gyre_tree_plan* plan, bool* is_resident) {
  return give(is_resident, "is_resident",
              [&] { return need(plan, "plan").value.tier() == gyre::MemoryTier::kResident; });
}

void gyre_tree_plan_free(gyre_tree_plan* plan) { delete plan; }

gyre_status gyre_tree_builder_new(const gyre_device* device, const gyre_circle_settings* settings,
                                  gyre_tree_builder** builder) {
  return give(builder, "builder", [&] {
    return new gyre_tree_builder{{need(device, "device").value, from_c(settings)}};
  });
}

void gyre_tree_builder_free(gyre_tree_builder* builder) { delete builder; }

gyre_status gyre_tree_builder_follow(gyre_tree_builder* builder, const gyre_tree_plan* plan) {
  return guard([&] { need(builder, "builder").value.follow(need(plan, "plan").value); });
}

gyre_status gyre_tree_builder_expect(gyre_tree_builder* builder, size_t n_cells) {
  return guard([&] { need(builder, "builder").value.expect(n_cells); });
}

gyre_status gyre_tree_builder_add_columns(gyre_tree_builder* builder,
                                          const gyre_trace_view* const* traces, size_t n_traces,
                                          const gyre_progress* progress) {
  return guard([&] {
    need(builder, "builder")
        .value.add_columns(list_from_c(traces, n_traces, "traces"), on_stage_of(progress));
  });
}

gyre_status gyre_tree_builder_add_loose_columns(gyre_tree_builder* builder,
                                                const gyre_loose_column* columns, size_t n_columns,
                                                const gyre_progress* progress) {
  return guard([&] {
    need(builder, "builder")
        .value.add_loose_columns(copy_of<gyre::LooseColumn>(columns, n_columns, "columns"),
                                 on_stage_of(progress));
  });
}

gyre_status gyre_tree_builder_add_witness(gyre_tree_builder* builder, const gyre_witness* witness,
                                          const gyre_progress* progress) {
  return guard([&] {
    need(builder, "builder")
        .value.add_witness(from_c(need(witness, "witness")), on_stage_of(progress));
  });
}

gyre_status gyre_tree_builder_add_lookups(gyre_tree_builder* builder, const gyre_tree* const* trees,
                                          size_t n_trees, const gyre_component* components,
                                          size_t n_components, const gyre_progress* progress,
                                          gyre_qm31* sums) {
  return guard([&] {
    const std::span results = span_of(sums, n_components, "sums");
    const std::vector<gyre::QM31> totals =
        need(builder, "builder")
            .value.add_lookups(trees_of(trees, n_trees), components_of(components, n_components),
                               on_stage_of(progress));
    for (size_t i = 0; i < results.size(); ++i) results[i] = to_c(totals[i]);
  });
}

gyre_status gyre_tree_builder_commit(gyre_tree_builder* builder, const gyre_progress* progress,
                                     gyre_tree** tree) {
  return give(tree, "tree", [&] {
    return new gyre_tree{need(builder, "builder").value.commit(on_stage_of(progress))};
  });
}

gyre_status gyre_tree_root(const gyre_tree* tree, gyre_digest* root) {
  return guard([&] { need(root, "root") = to_c(need(tree, "tree").value.root()); });
}

void gyre_tree_free(gyre_tree* tree) { delete tree; }

gyre_status gyre_prove_trees(const gyre_circle_settings* settings, const gyre_tree* const* trees,
                             size_t n_trees, const gyre_component* components, size_t n_components,
                             const gyre_qm31* coefficient, const gyre_tree_prove_options* options,
                             gyre_channel* channel, gyre_bytes* proof) {
  return give(proof, "proof", [&] {
    const gyre_tree_prove_options known = read_struct(options, "options");
    const gyre::circle::TreeProof made = gyre::circle::prove_trees(
        from_c(settings), trees_of(trees, n_trees), components_of(components, n_components),
        from_c(need(coefficient, "coefficient")), need(channel, "channel").value,
        {known.samples_all_of_tree_0, known.wants_paths, from_c(known.progress)});
    return new_bytes(gyre::circle::encode(made.proof, made.paths));
  });
}

gyre_status gyre_grind(const gyre_device* device, const gyre_channel* channel, uint32_t n_bits,
                       uint64_t* nonce) {
  return give(nonce, "nonce", [&] {
    return gyre::circle::grind(need(device, "device").value, need(channel, "channel").value,
                               n_bits);
  });
}

gyre_status gyre_compile_components(const gyre_device* device, const gyre_component* components,
                                    size_t n_components) {
  return guard([&] {
    gyre::circle::compile(need(device, "device").value, components_of(components, n_components));
  });
}

gyre_status gyre_device_n_graph_programs(const gyre_device* device, size_t* count) {
  return guard(
      [&] { need(count, "count") = gyre::circle::n_graph_programs(need(device, "device").value); });
}
