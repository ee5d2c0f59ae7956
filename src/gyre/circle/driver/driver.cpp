#include "gyre/circle/driver/driver.hpp"

#include "gyre/circle/proof_system.hpp"
#include "gyre/circle/statement.hpp"
#include "gyre/circle/verifier/verifier.hpp"
#include "gyre/protocol/inputs.hpp"
#include "gyre/protocol/secrecy.hpp"

namespace gyre::circle {
namespace {

using detail::AirState;

std::vector<uint32_t> log_rows_of(const AirState& air, const Traces& traces,
                                  const Settings& settings) {
  settings.validate();
  const auto rule = [&](const air::Table& table, uint32_t log_rows) {
    require_valid_height(table, log_rows, settings);
  };
  std::vector<uint32_t> log_rows;
  for (const std::optional<uint32_t> height : protocol::trace_heights(air, traces, rule)) {
    log_rows.push_back(height.value_or(0));
  }
  return log_rows;
}

// The layout has the columns that Gyre adds, too.
runtime::ProofShape shape_of_layout(const AirState& air, const StarkLayout& layout) {
  runtime::ProofShape shape = shape_under(layout.settings, layout.log_lifted_rows);
  shape.constraints = air.digest;
  shape.details.push_back(layout.n_random);
  std::map<uint32_t, runtime::TableShape> by_height;
  for (const std::vector<ColumnShape>& tree : layout.trees) {
    for (const ColumnShape& column : tree) {
      by_height[column.log_rows].n_columns += std::max<size_t>(column.mask.size(), 1);
    }
  }
  for (const Component& component : layout.components) {
    by_height[component.log_size()].n_lookups += component.table->lookups.size();
    shape.details.insert(shape.details.end(), {component.table_index, component.log_rows});
  }
  for (const auto& [log_rows, table] : by_height) {
    shape.tables.push_back({log_rows, table.n_columns, table.n_lookups});
  }
  return shape;
}

class CircleDriver final : public runtime::Driver {
 public:
  std::span<const Stage> stages() const override {
    using enum Stage;
    static constexpr Stage kStages[] = {kPlan,        kMainExtension, kMainTree,    kGrinding,
                                        kLookupTrace, kLookupTree,    kConstraints, kComposition,
                                        kSamples,     kQuotients,     kFri,         kGrinding,
                                        kOpenings,    kSelfCheck};
    return kStages;
  }

  bool sets_up_for_heights() const override { return true; }

  std::unique_ptr<runtime::AirProver> make_prover() const override {
    return std::make_unique<CircleProver>();
  }
};

}  // namespace

const runtime::Driver& driver() {
  static const CircleDriver driver;
  return driver;
}

runtime::ProofShape shape_under(const Settings& settings, uint32_t log_lifted_rows) {
  return {.log_height = log_lifted_rows,
          .log_blowup = settings.log_blowup,
          .details = {static_cast<uint32_t>(settings.hash), settings.fold_step, settings.n_queries,
                      settings.pow_bits, settings.log_last_layer}};
}

std::vector<TraceView> trace_views(const StarkLayout& layout, const Traces& traces) {
  std::vector<TraceView> views;
  for (const Component& component : layout.components) {
    const air::Table& table = *component.table;
    views.push_back(table.columns.empty() ? TraceView{} : traces.tables.at(table.name).view);
  }
  return views;
}

auto CircleProver::arrange(const AirState& air, const Traces& traces, const ProveOptions& options)
    -> std::shared_ptr<const Arrangement> {
  if (!options.cached.empty()) air.require_protocol(Protocol::kSwirl, "CachedColumns");
  const std::optional<gyre::Key>& key = options.key;
  const Settings& settings = key ? key_for(air, *key).shape.settings : options.circle;
  std::vector<uint32_t> log_rows = log_rows_of(air, traces, settings);
  if (key) protocol::require_pinned_heights(air, protocol::heights_of(air, traces), *key);
  const bool is_hiding = protocol::is_hiding(air, options);
  if (!latest_ || latest_->log_rows != log_rows || latest_->settings != settings ||
      latest_->layout.is_hiding() != is_hiding) {
    StarkLayout layout = make_layout(air.definition, log_rows, settings, is_hiding);
    runtime::ProofShape shape = shape_of_layout(air, layout);
    prepared_.reset();
    latest_ = std::make_shared<Arrangement>(std::move(log_rows), settings, std::move(layout),
                                            std::move(shape));
  }
  return latest_;
}

runtime::ProofShape CircleProver::shape_of(const Device& /*device*/, const AirState& air,
                                           const Traces& traces, const ProveOptions& options) {
  runtime::ProofShape shape = arrange(air, traces, options)->shape;
  for (const auto& [name, trace] : traces.tables) shape.traces.emplace_back(trace.view);
  return shape;
}

void CircleProver::prepare(const AirState& air, const Traces& traces, const ProveOptions& options) {
  const StarkLayout& layout = arrange(air, traces, options)->layout;
  prepared_ = lower(layout);
}

CircleProver::Setups CircleProver::set_up(const runtime::Job& job) {
  const auto& [device, air, ranks, traces, options] = job;
  const StarkLayout& layout = arrange(air, traces, options)->layout;
  if (!setups_ || set_up_for_ != latest_ || set_up_under_ != ranks.strategy()) {
    setups_.reset();  // Its memory may be needed.
    ranks.begin_stage(Stage::kPlan);
    LoweredLayout lowered = prepared_ ? std::move(*prepared_) : lower(layout);
    prepared_.reset();
    const bool is_alone = ranks.device().team.members().size() == 1;
    const FixedValues fixed_values = fixed_values_of(air);
    setups_ = std::make_shared<runtime::PerRank<Setup>>(ranks.map([&](shard::Rank& rank) {
      return make_setup(rank, is_alone ? std::move(lowered) : lowered, fixed_values);
    }));
    set_up_for_ = latest_;
    set_up_under_ = ranks.strategy();
  }
  if (options.key && ranks.strategy().checks_traces &&
      setups_->front().fixed.tree.root() != key_for(air, *options.key).fixed_root) {
    air.fail_other_fixed_columns(*options.key);
  }
  return setups_;
}

gyre::Key CircleProver::make_key(const runtime::Job& job) {
  const Setup& setup = set_up(job)->front();
  return key_file_of({circle::shape_of(setup.layout, job.air.digest), setup.fixed.tree.root()},
                     security_of(setup.layout));
}

runtime::UncheckedProof CircleProver::prove(const runtime::Job& job) {
  const AirState& air = job.air;
  const std::vector<M31> public_values = public_elements(air, job.traces.public_values);
  const Setups setups = set_up(job);
  const StarkLayout& layout = setups->front().layout;
  const std::vector<TraceView> traces = trace_views(layout, job.traces);
  Proof proof = job.ranks.run([&](shard::Rank& rank) {
    return make_proof(rank, (*setups)[rank], air.digest, traces, public_values);
  });
  const auto verify = [&air, root = setups->front().fixed.tree.root()](std::string_view bytes) {
    const auto fixed_root = [&](const StarkLayout& /*layout*/) { return root; };
    verify_proof({air.definition, air.digest, 0, fixed_root}, decode_proof(bytes));
  };
  return {proof_file_of(std::move(proof), security_of(layout)), verify};
}

}  // namespace gyre::circle
