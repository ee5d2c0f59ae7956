#include "gyre/swirl/prover/prover.hpp"

#include <bit>

#include "gyre/base/fail.hpp"
#include "gyre/swirl/observe.hpp"
#include "gyre/swirl/prover/stacking.hpp"
#include "gyre/swirl/prover/whir.hpp"
#include "gyre/swirl/prover/zerocheck.hpp"

namespace gyre::swirl {
namespace {

using Inputs = std::vector<std::optional<TableInput>>;

const TableInput& input_of(const Inputs& inputs, const TraceLayout& trace) {
  const std::optional<TableInput>& input = inputs[trace.table];
  if (!input) fail(ErrorCode::kInternal, "a table that is absent has a place in the layout");
  return *input;
}

size_t width_of(const PartSource& source, uint32_t log_rows) {
  size_t width = 0;
  for (const TraceView& range : source) {
    if (range.n_rows != size_t{1} << log_rows) fail_input("a table's columns differ in height");
    width += range.n_columns;
  }
  return width;
}

uint32_t columns_for(const Params& params, size_t n_cells) {
  const size_t height = size_t{1} << params.log_stacked_height;
  return static_cast<uint32_t>((n_cells + height - 1) / height);
}

// The device is given no shape that the key does not vouch for.
void require_shape(const TableKey& table, const TableInput& input, uint32_t log_lifted_rows) {
  bool fits = width_of(input.common, input.log_rows) == table.widths[0] &&
              input.committed.size() + 1 == table.widths.size() &&
              input.public_values.size() == table.n_public_values;
  for (size_t i = 0; fits && i < input.committed.size(); ++i) {
    const shard::ConstPages part = input.committed[i]->matrix.part(0).stacked;
    fits = part.local.n_columns == table.widths[i + 1] && part.log_rows() == log_lifted_rows;
  }
  if (!fits) fail_input("a table's columns or public values are not those of the key");
}

CommittedPart commit(shard::Rank& rank, const Params& params, std::span<const BabyBear> message,
                     shard::StackedMatrix matrix, bool names_stages) {
  matrix.finish(rank);
  if (names_stages) rank.begin_stage(Stage::kMainExtension);
  shard::Table encoded = shard::Codeword::encode(rank, matrix.view(), message,
                                                 params.log_codeword_size(0), params.log_fold);
  if (names_stages) rank.begin_stage(Stage::kMainTree);
  return {std::move(matrix), {rank, std::move(encoded), params.log_fold}};
}

CommittedPart commit_common(Context& context, const Inputs& inputs) {
  const Params& params = context.params();
  shard::StackedMatrix matrix(context.rank, params.log_skip, params.log_stacked_height,
                              context.layout.commitments[0].width);
  for (const TraceLayout& trace : context.layout.traces) {
    matrix.add(context.rank, input_of(inputs, trace).common, trace.log_rows);
  }
  return commit(context.rank, params, context.key.message, std::move(matrix), true);
}

void find_parts(Context& context, const CommittedPart& common, const Inputs& inputs) {
  context.commitments.push_back(&common);
  for (size_t i = 0; i < context.traces.size(); ++i) {
    const TraceLayout& shape = context.layout.traces[i];
    TraceOnDevice& trace = context.traces[i];
    trace.parts.push_back(common.matrix.part(i).repeated);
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
  const auto log_rows = static_cast<uint32_t>(std::countr_zero(source.at(0).n_rows));
  if (log_rows > params.log_stacked_height) {
    fail_input("a table has {} rows, but the stacked height is 2^{}", source[0].n_rows,
               params.log_stacked_height);
  }
  const size_t n_cells = width_of(source, log_rows) << std::max(log_rows, params.log_skip);
  shard::StackedMatrix matrix(rank, params.log_skip, params.log_stacked_height,
                              columns_for(params, n_cells));
  matrix.add(rank, source, log_rows);
  return std::make_shared<CommittedPart>(
      commit(rank, params, message_matrix(params.log_skip), std::move(matrix), false));
}

std::shared_ptr<const CommittedPart> commit_tables(shard::Rank& rank, const Params& params,
                                                   std::span<const TraceView> traces) {
  rank.begin_stage(Stage::kMainImport);
  size_t n_cells = 0;
  for (const TraceView& trace : traces) {
    n_cells += trace.n_columns * std::max(trace.n_rows, size_t{1} << params.log_skip);
  }
  shard::StackedMatrix matrix(rank, params.log_skip, params.log_stacked_height,
                              columns_for(params, n_cells));
  for (const TraceView& trace : traces) {
    matrix.add(rank, {&trace, trace.n_columns == 0 ? 0U : 1U}, std::countr_zero(trace.n_rows));
  }
  return std::make_shared<CommittedPart>(
      commit(rank, params, message_matrix(params.log_skip), std::move(matrix), true));
}

const Digest& root_of(const CommittedPart& part) { return part.codeword.root(); }

std::shared_ptr<ProvingKey> make_proving_key(std::shared_ptr<const Key> key) {
  return std::make_shared<ProvingKey>(std::move(key));
}

Proof make_proof(shard::Rank& rank, ProvingKey& key, const Inputs& tables, const Begun* begun) {
  rank.begin_stage(begun == nullptr ? Stage::kMainImport : Stage::kPlan);
  std::vector<std::optional<uint32_t>> log_rows;
  for (const std::optional<TableInput>& table : tables) {
    log_rows.push_back(table ? std::optional(table->log_rows) : std::nullopt);
  }
  Context context{rank, key, make_layout(*key.key, log_rows)};
  for (const TraceLayout& trace : context.layout.traces) {
    const TableInput& input = input_of(tables, trace);
    require_shape(*trace.key, input, trace.log_lifted_rows);
    context.traces.push_back(
        {&key.table(rank, trace.table, trace.log_lifted_rows), input.public_values});
  }
  std::optional<CommittedPart> own;
  const CommittedPart& common =
      begun == nullptr ? own.emplace(commit_common(context, tables)) : begun->common;
  find_parts(context, common, tables);

  Proof proof{root_of(common), claims_of(*key.key, tables)};
  if (begun == nullptr) {
    observe_statement(context.transcript, *key.key, proof.common_root, proof.tables);
  } else {
    context.transcript = begun->transcript;
  }
  GkrClaim leaves = prove_gkr(context, proof.gkr);
  const std::vector<Quartic> row_point =
      prove_zerocheck(context, std::move(leaves), proof.zerocheck);
  const std::vector<Quartic> stacked_point = prove_stacking(context, row_point, proof.stacking);
  prove_whir(context, stacked_point, proof.whir);
  if (begun != nullptr) begun->transcript = context.transcript;
  return proof;
}

}  // namespace gyre::swirl
