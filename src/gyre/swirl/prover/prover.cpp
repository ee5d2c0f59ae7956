#include "gyre/swirl/prover/prover.hpp"

#include <algorithm>

#include "gyre/base/fail.hpp"
#include "gyre/shard/sumcheck/fraction_tree.hpp"
#include "gyre/shard/trace_rows.hpp"
#include "gyre/swirl/format/codec.hpp"
#include "gyre/swirl/prover/context.hpp"

namespace gyre::swirl {
namespace {

using Inputs = std::vector<std::optional<TableInput>>;

const TableInput& input_of(const Inputs& inputs, const TraceLayout& trace) {
  const std::optional<TableInput>& input = inputs[trace.table];
  if (!input) fail(ErrorCode::kInternal, "a table that is absent has a place in the layout");
  return *input;
}

void require_height(const PartSource& source, uint32_t log_rows) {
  for (const TraceView& range : source) {
    if (range.n_rows != size_t{1} << log_rows) fail_input("a table's columns differ in height");
  }
}

// The device is given no shape that the key does not vouch for.
void require_shape(const TableKey& table, const TableInput& input, uint32_t log_lifted_rows) {
  require_height(input.common, input.log_rows);
  bool fits = shard::n_columns_of(input.common) == table.widths[0] &&
              input.committed.size() + 1 == table.widths.size() &&
              input.public_values.size() == table.n_public_values;
  for (size_t i = 0; fits && i < input.committed.size(); ++i) {
    const shard::ConstPages part = input.committed[i]->matrix.part(0).stacked;
    fits = part.local.n_columns == table.widths[i + 1] && part.log_rows() == log_lifted_rows;
  }
  if (!fits) fail_input("a table's columns or public values are not those of the key");
}

using Keeping = shard::StackedMatrix::Keeping;

std::shared_ptr<const CommittedPart> commit(shard::Rank& rank, const Params& params,
                                            std::span<const BabyBear> message,
                                            std::span<const PartSource> sources, bool is_common,
                                            Keeping keeping = Keeping::kCopied,
                                            const std::function<void()>& meanwhile = {},
                                            Arena* scratch = nullptr) {
  std::vector<shard::StackedMatrix::Source> tables;
  for (const PartSource& source : sources) {
    const uint32_t log_rows = floor_log2(source.at(0).n_rows);
    if (log_rows > params.log_stacked_height) {
      fail_input("a table has {} rows, but the stacked height is 2^{}", source[0].n_rows,
                 params.log_stacked_height);
    }
    require_height(source, log_rows);
    tables.push_back({source, log_rows});
    std::erase_if(tables.back().ranges,
                  [](const TraceView& range) { return range.n_columns == 0; });
  }
  shard::StackedMatrix matrix(rank, params.log_skip, params.log_stacked_height, tables, keeping);
  if (is_common) rank.begin_stage(Stage::kMainExtension);
  shard::Table encoded = shard::Codeword::encode(rank, matrix, message, params.log_codeword_size(0),
                                                 params.log_fold, scratch);
  if (is_common) rank.begin_stage(Stage::kMainTree);
  shard::Codeword codeword(rank, std::move(encoded), params.log_fold, meanwhile, scratch);
  return std::make_shared<CommittedPart>(std::move(matrix), std::move(codeword));
}

// All are lowered first, since sending their tapes may wait for the device.
void prepare_tables(Context& context) {
  for (const TraceLayout& trace : context.layout.traces) context.key.lowered->table(trace.table);
  for (size_t i = 0; i < context.traces.size(); ++i) {
    const TraceLayout& trace = context.layout.traces[i];
    context.traces[i].prepared =
        &context.key.table(context.rank, trace.table, trace.log_lifted_rows);
  }
}

// GKR's is the largest block of a proof. Taken first, it is the one that the last proof left, and
// the commitment's temporary memory fits inside. Traces that are copied take more than that would.
void reserve_lookup_memory(Context& context, const TraceView& tallest) {
  shard::Rank& rank = context.rank;
  if (context.layout.n_leaves == 0 || !shard::StackedMatrix::may_borrow(rank) ||
      tallest.memory != Memory::kGpu || tallest.layout != gyre::Layout::kColumnMajor) {
    return;
  }
  context.lookup_memory = shard::FractionTree::make_arena(rank, {}, context.layout.n_leaves);
}

// While the device hashes, a key's first proof prepares its tables, and every proof takes the
// memory for its openings and their encoding.
std::shared_ptr<const CommittedPart> commit_inputs(Context& context, const Inputs& inputs,
                                                   MadeProof& made) {
  std::vector<PartSource> sources;
  for (const TraceLayout& trace : context.layout.traces) {
    PartSource& source = sources.emplace_back(input_of(inputs, trace).common);
    if (source.empty()) source.push_back({.n_rows = size_t{1} << trace.log_rows});
  }
  reserve_lookup_memory(context, sources[0][0]);
  return commit(
      context.rank, context.params(), context.key.message, sources, true, Keeping::kBorrowed,
      [&] {
        prepare_tables(context);
        outline_whir(context.layout, made.proof.whir);
        if (context.rank.index() == 0 && context.rank.strategy().reads_traces) {
          made.room = room_for(made.proof);
        }
      },
      context.lookup_memory.get());
}

void find_parts(Context& context, const CommittedPart& common, const Inputs& inputs) {
  context.commitments.push_back(&common);
  for (size_t i = 0; i < context.traces.size(); ++i) {
    const TraceLayout& shape = context.layout.traces[i];
    TraceOnDevice& trace = context.traces[i];
    trace.parts.push_back(common.matrix.part(i).repeated);
    trace.common_form = common.matrix.part(i).form;
    for (const std::shared_ptr<const CommittedPart>& part : input_of(inputs, shape).committed) {
      context.commitments.push_back(part.get());
      trace.parts.push_back(part->matrix.part(0).repeated);
    }
    if (!trace.prepared->tapes.reads_selectors) continue;
    trace.parts.push_back(
        trace.selector.emplace(context.rank, trace.parts[0], shape.log_rows).view());
  }
}

Claims claims_of(const Key& key, const Inputs& inputs) {
  Claims claims(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::optional<TableInput>& input = inputs[i];
    if (!input) continue;
    TableClaim& claim = claims[i].emplace(TableClaim{input->log_rows, {}, input->public_values});
    for (size_t part = key.tables[i].first_cached_part(); part < key.tables[i].widths.size();
         ++part) {
      claim.cached_roots.push_back(root_of(*input->committed[part - 1]));
    }
  }
  return claims;
}

}  // namespace

std::shared_ptr<const CommittedPart> commit_part(shard::Rank& rank, const Params& params,
                                                 const PartSource& source) {
  return commit(rank, params, message_matrix(params.log_skip), {&source, 1}, false);
}

std::shared_ptr<const CommittedPart> commit_common(shard::Rank& rank, const Params& params,
                                                   std::span<const PartSource> sources) {
  rank.begin_stage(Stage::kMainImport);
  return commit(rank, params, message_matrix(params.log_skip), sources, true);
}

const Digest& root_of(const CommittedPart& part) { return part.codeword.root(); }

MadeProof make_proof(shard::Rank& rank, ProvingKey& key, const Inputs& tables,
                     const CallersTranscript* resumed) {
  rank.begin_stage(resumed == nullptr ? Stage::kMainImport : Stage::kPlan);
  std::vector<std::optional<uint32_t>> log_rows;
  for (const std::optional<TableInput>& table : tables) {
    log_rows.push_back(table ? std::optional(table->log_rows) : std::nullopt);
  }
  Context context{rank, key, make_layout(*key.key, log_rows)};
  for (const TraceLayout& trace : context.layout.traces) {
    const TableInput& input = input_of(tables, trace);
    require_shape(*trace.key, input, trace.log_lifted_rows);
    context.traces.push_back({.public_values = input.public_values});
  }
  // A dry run stands for later proofs too, whose tapes take memory from the start.
  if (resumed != nullptr || !rank.strategy().reads_traces) prepare_tables(context);
  MadeProof made{{.tables = claims_of(*key.key, tables)}};
  Proof& proof = made.proof;
  if (resumed != nullptr) outline_whir(context.layout, proof.whir);
  const auto own = resumed == nullptr ? commit_inputs(context, tables, made) : nullptr;
  const CommittedPart& common = resumed == nullptr ? *own : resumed->common;
  find_parts(context, common, tables);

  proof.common_root = root_of(common);
  if (resumed == nullptr) {
    observe_statement(context.transcript, *key.key, proof.common_root, proof.tables);
  } else {
    context.transcript = resumed->transcript;
  }
  GkrClaim leaves = prove_gkr(context, proof.gkr);
  const std::vector<Quartic> row_point =
      prove_zerocheck(context, std::move(leaves), proof.zerocheck);
  const std::vector<Quartic> stacked_point = prove_stacking(context, row_point, proof.stacking);
  prove_whir(context, stacked_point, proof.whir);
  if (resumed != nullptr) resumed->transcript = context.transcript;
  return made;
}

}  // namespace gyre::swirl
