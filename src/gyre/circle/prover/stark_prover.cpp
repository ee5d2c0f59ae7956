#include "gyre/circle/prover/stark_prover.hpp"

#include <numeric>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/base/threads.hpp"
#include "gyre/circle/prover/quotients.hpp"
#include "gyre/circle/statement.hpp"

namespace gyre::circle {
namespace {

// Components of one size and scaling share their scales.
class ConstraintPrograms {
 public:
  ConstraintPrograms(shard::Rank& rank, uint32_t log_blowup)
      : rank_(rank), log_blowup_(log_blowup) {}

  RowProgram make(GraphTape tape, uint32_t log_size, Scaling scaling) {
    RowProgram program(rank_, std::move(tape), log_size);
    if (scaling.log_gap == 0) return program;
    const auto [entry, is_new] = scales_.try_emplace({log_size, scaling});
    if (is_new) entry->second = scales_of(rank_, scaling, log_size, log_blowup_);
    program.scaling = scaling;
    program.scales = entry->second.share();
    return program;
  }

 private:
  shard::Rank& rank_;
  uint32_t log_blowup_;
  std::map<std::pair<uint32_t, Scaling>, shard::Table> scales_;
};

// Most of the time goes to touching new pages, which cores can do side by side.
void fill_fixed_columns(io::HostTable& table, std::span<const FixedSource> sources,
                        const FixedValues& fixed_values) {
  constexpr size_t kLeastRowsToShare = size_t{1} << 16;
#pragma omp parallel for num_threads(usable_threads_if(table.n_rows() >= kLeastRowsToShare))
  for (size_t i = 0; i < table.n_columns(); ++i) {
    fill_fixed_column(table.column(i), sources[i], fixed_values);
  }
}

}  // namespace

Commitment commit_fixed(shard::Rank& rank, const StarkLayout& layout,
                        const FixedValues& fixed_values) {
  require_fixed_heights(layout, fixed_values);
  CommitmentBuilder builder(layout.settings);
  for (std::span sources = layout.fixed_sources; !sources.empty();) {
    const uint32_t log_rows = sources.front().log_rows;
    size_t count = 1;
    while (count < sources.size() && sources[count].log_rows == log_rows) ++count;
    io::HostTable host = io::allocate_table(size_t{1} << log_rows, count, "the fixed columns");
    if (rank.strategy().reads_traces) fill_fixed_columns(host, sources, fixed_values);
    // Execution order is never borrowed, so the kept values outlive `host`.
    const TraceView trace{.data = host.data(), .n_rows = host.n_rows(), .n_columns = count};
    const ColumnShape& shape = layout.trees[kFixedTree][builder.n_columns()];
    builder.add(
        rank, {&trace, 1}, true,
        shape.log_gap == 0 ? std::nullopt : std::optional(shard::Mask{.log_size = shape.log_rows}));
    sources = sources.subspan(count);
  }
  return builder.commit(rank, layout.log_leaves());
}

LoweredLayout lower(StarkLayout layout) {
  std::vector<ComponentTapes> all;
  for (const Component& component : layout.components) {
    ComponentTapes& tapes = all.emplace_back(ComponentTapes{.table = {layout, component},
                                                            .log_rows = component.log_rows,
                                                            .log_size = component.log_size(),
                                                            .scaling = {component.log_gap}});
    const TableGraph& table = tapes.table;
    if (!table.added_columns.empty()) {
      tapes.added_columns = values_tape(table.graph, table.added_columns);
    }
    if (!component.batches.empty()) tapes.lookup_fractions = lookups_tape(table.graph);
  }
  if (layout.is_hiding()) {
    all.push_back({.table = TableGraph(layout),
                   .log_size = layout.log_lifted_rows,
                   .scaling = Scaling::of_mask()});
  }
  for (ComponentTapes& tapes : all) {
    tapes.constraints = constraints_tape(tapes.table.graph, tapes.scaling);
  }
  return {std::move(layout), std::move(all)};
}

Setup make_setup(shard::Rank& rank, LoweredLayout lowered, const FixedValues& fixed_values) {
  Setup setup{std::move(lowered.layout)};
  ConstraintPrograms programs(rank, setup.layout.settings.log_blowup);
  for (ComponentTapes& tapes : lowered.tapes) {
    const auto prepared = [&](std::optional<GraphTape>& tape) -> std::optional<RowProgram> {
      if (!tape) return std::nullopt;
      return RowProgram(rank, std::move(*tape), tapes.log_rows);
    };
    // A GPU compiles them in this order, which is that of their use.
    setup.programs.push_back(
        {std::move(tapes.table), prepared(tapes.added_columns), prepared(tapes.lookup_fractions),
         programs.make(std::move(tapes.constraints), tapes.log_size, tapes.scaling)});
  }
  setup.fixed = commit_fixed(rank, setup.layout, fixed_values);
  return setup;
}

StarkProver::StarkProver(shard::Rank& rank, const Setup& setup, std::vector<M31> public_values)
    : rank_(rank),
      setup_(setup),
      claim_{std::move(public_values)},
      sum_masks_(setup.programs.size()),
      builder_(setup.layout.settings) {}

Digest StarkProver::commit(Stage stage, bool keeps_values) {
  rank_.begin_stage(stage);
  commitments_.push_back(builder_.commit(rank_, setup_.layout.log_leaves(), keeps_values));
  return commitments_.back().tree.root();
}

BoundComponent StarkProver::bind(size_t index, const RowProgram& program, const QM31& mean) const {
  const TableGraph& table = setup_.programs[index].table;
  return {table.graph, table.columns, table.parameters(claim_, mean, sum_masks_[index]), program};
}

// The last table with a sum mask takes the one that cancels the others.
void StarkProver::draw_masks() {
  constexpr uint32_t kStreamOfSums = kLookupTree + 1;
  const std::vector<Component>& components = setup_.layout.components;
  mask_key_ = shard::draw_mask_key(rank_);
  const size_t n_sums = setup_.layout.n_lookup_sums();
  if (n_sums < 2) return;
  std::vector<QM31> totals = shard::draw_elements(rank_, mask_key_, kStreamOfSums, n_sums - 1);
  totals.push_back(-std::accumulate(totals.begin(), totals.end(), QM31{}));
  auto total = totals.begin();
  for (size_t i = 0; i < components.size(); ++i) {
    if (components[i].sum_mask)
      sum_masks_[i] = *total++ * divide_by_power_of_two(M31{1}, components[i].log_rows);
  }
}

CommitmentBuilder::Mask StarkProver::mask_of(uint32_t tree, const Component& component) const {
  if (!setup_.layout.is_hiding()) return std::nullopt;
  return shard::Mask{mask_key_, tree, 0, component.log_size(), setup_.layout.n_random};
}

Digest StarkProver::commit_main(std::span<const TraceView> traces) {
  rank_.begin_stage(Stage::kMainExtension);
  const StarkLayout& layout = setup_.layout;
  if (layout.is_hiding()) draw_masks();
  const std::vector<ColumnShape>& columns = layout.trees[kMainTree];
  if (std::ranges::min_element(columns, {}, &ColumnShape::log_rows) == columns.begin()) {
    builder_.expect_shortest_first();
  }
  for (size_t i = 0; i < layout.components.size(); ++i) {
    const Component& component = layout.components[i];
    const CommitmentBuilder::Mask mask = mask_of(kMainTree, component);
    const bool are_values_read = !component.batches.empty() || !component.helpers.empty();
    try {
      if (!component.table->columns.empty())
        builder_.add(rank_, traces.subspan(i, 1), are_values_read, mask);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kInvalidInput) throw;
      fail_input("table {}: {}", quote(component.table->name), error.what());
    }
    if (const std::optional<RowProgram>& program = setup_.programs[i].added_columns) {
      const TreeColumns values{&setup_.fixed.values, &builder_.values()};
      builder_.add_computed(rank_, bind(i, *program).run(rank_, values), mask);
    }
  }
  if (const uint32_t log_size = layout.log_lifted_rows; layout.is_hiding()) {
    builder_.add_random(rank_, kCompositionMaskColumns + kFriMaskColumns,
                        {mask_key_, kMainTree, 0, log_size, 1U << log_size});
  }
  return commit(Stage::kMainTree, layout.has_lookups());
}

std::vector<QM31> StarkProver::compute_lookups(const LookupChallenges& challenges) {
  rank_.begin_stage(Stage::kLookupTrace);
  claim_.challenges = challenges;
  const Commitment& main = commitments_.front();
  const StarkLayout& layout = setup_.layout;
  shard::Extender extender = builder_.make_extender(rank_, shard::Extender::Order::kAny);
  for (size_t i = 0; i < layout.components.size(); ++i) {
    const std::optional<RowProgram>& program = setup_.programs[i].lookup_fractions;
    if (!program) continue;
    const Component& component = layout.components[i];
    shard::Table fractions = bind(i, *program).run(rank_, {&setup_.fixed.values, &main.values});
    if (const CommitmentBuilder::Mask mask = mask_of(kLookupTree, component)) {
      const QM31 sum = builder_.add_masked_lookups(rank_, std::move(fractions), *mask);
      claim_.lookup_sums.push_back(sum + sum_masks_[i] * M31{1U << component.log_rows});
    } else {
      builder_.add_extension(extender.extend_sums(std::move(fractions)));
    }
  }
  // Either all tables are masked or none is.
  std::ranges::copy(extender.finish(), std::back_inserter(claim_.lookup_sums));
  if (layout.is_hiding()) {
    builder_.add_random(rank_, kSaltColumns,
                        {mask_key_, kLookupTree, 0, layout.log_lifted_rows, layout.n_random});
  }
  main.values = {};
  return claim_.lookup_sums;
}

Digest StarkProver::commit_lookups() { return commit(Stage::kLookupTree, false); }

StarkProof StarkProver::finish(Channel& channel) {
  const std::vector<Commitment> own = std::move(commitments_);
  std::vector<const Commitment*> trees{&setup_.fixed};
  for (const Commitment& commitment : own) trees.push_back(&commitment);
  std::vector<QM31> means = lookup_means(setup_.layout, claim_);
  means.resize(setup_.programs.size());
  std::vector<BoundComponent> components;
  components.reserve(means.size());
  for (size_t i = 0; i < means.size(); ++i) {
    components.push_back(bind(i, setup_.programs[i].constraints, means[i]));
  }
  const QM31 coefficient = channel.draw_qm31();
  return prove_components(rank_, setup_.layout, std::move(trees), components, coefficient, channel);
}

Proof make_proof(shard::Rank& rank, const Setup& setup, const Digest& air_digest,
                 std::span<const TraceView> traces, const std::vector<M31>& public_values) {
  const StarkLayout& layout = setup.layout;
  const uint32_t grinding_bits = lookup_grinding_bits(layout);
  Proof proof{shape_of(layout, air_digest)};
  for (size_t i = 0; i < public_values.size(); ++i) {
    proof.public_values.push_back({layout.air->publics[i], public_values[i]});
  }

  Channel channel = open_channel(proof.shape, proof.public_values);
  StarkProver prover(rank, setup, public_values);
  channel.mix_root(prover.fixed_root());
  channel.mix_root(prover.commit_main(traces));
  if (layout.has_lookups()) {
    if (grinding_bits > 0) {
      proof.lookup_nonce = grind(rank, channel, grinding_bits);
      channel.mix_u64(proof.lookup_nonce);
    }
    proof.lookup_sums = prover.compute_lookups(draw_lookup_challenges(channel));
    if (rank.strategy().checks_traces && !sums_cancel(proof.lookup_sums)) {
      fail(ErrorCode::kUnsatisfied, "the trace's lookups do not balance");
    }
    channel.mix_qm31s(proof.lookup_sums);
    channel.mix_root(prover.commit_lookups());
  }
  proof.stark = prover.finish(channel);
  return proof;
}

}  // namespace gyre::circle
