#include "tests/support/swirl_vectors.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "gyre/air/parse/air_file.hpp"
#include "gyre/comm/solo_group.hpp"
#include "gyre/io/file.hpp"
#include "gyre/swirl/format/key_codec.hpp"
#include "gyre/swirl/format/proof_codec.hpp"
#include "gyre/swirl/prover/prover.hpp"

namespace gyre::test {
namespace {

constexpr size_t kMostBytes = size_t{1} << 30;

TraceView column_of(const io::HostTable& table, size_t index) {
  return {.data = table.column(index).data(), .n_rows = table.n_rows(), .n_columns = 1};
}

swirl::TableInput input_of(shard::Rank& rank, const SwirlVector& vector, const air::Table& table,
                           const io::HostTable& trace) {
  swirl::TableInput input{static_cast<uint32_t>(std::countr_zero(trace.n_rows()))};
  swirl::PartSource fixed;
  for (const auto [group, column] : table.fixed_columns) {
    fixed.push_back(column_of(vector.fixed_groups[group], column));
  }
  if (!fixed.empty())
    input.committed.push_back(swirl::commit_part(rank, vector.key->params, fixed));
  std::vector<bool> is_cached(table.columns.size());
  for (const std::vector<uint32_t>& group : table.cached) {
    swirl::PartSource cached;
    for (const uint32_t column : group) {
      cached.push_back(column_of(trace, column));
      is_cached[column] = true;
    }
    input.committed.push_back(swirl::commit_part(rank, vector.key->params, cached));
  }
  for (size_t i = 0; i < is_cached.size(); ++i) {
    if (!is_cached[i]) input.common.push_back(column_of(trace, i));
  }
  for (const uint32_t index : table.publics) {
    input.public_values.push_back(
        BabyBear::from(vector.traces.public_values.at(vector.air.publics[index])));
  }
  return input;
}

}  // namespace

std::vector<std::filesystem::path> swirl_vector_folders() {
  const char* chosen = std::getenv("GYRE_SWIRL_VECTORS");
  std::vector<std::filesystem::path> folders(
      std::filesystem::directory_iterator(chosen != nullptr ? chosen : "tests/vectors/swirl"), {});
  std::erase_if(folders, [](const auto& folder) { return !exists(folder / "proof.bin"); });
  std::ranges::sort(folders);
  return folders;
}

SwirlVector load_swirl_vector(const std::filesystem::path& folder) {
  SwirlVector vector{air::load_air(folder / "air.json")};
  vector.traces = air::read_traces(vector.air, folder / "traces", BabyBear::kModulus);
  for (const air::FixedGroup& group : vector.air.fixed_groups) {
    vector.fixed_groups.push_back(air::read_fixed_group(vector.air, group, BabyBear::kModulus));
  }
  vector.key = std::make_shared<swirl::Key>(
      swirl::decode_key(io::read_file(folder / "key.bin", kMostBytes)));
  vector.proof_bytes = io::read_file(folder / "proof.bin", kMostBytes);
  return vector;
}

std::string prove(Ops& ops, const SwirlVector& vector) {
  SoloGroup group;
  shard::Rank rank(ops, group);
  std::vector<std::optional<swirl::TableInput>> inputs;
  for (const air::Table& table : vector.air.tables) {
    const auto trace = vector.traces.tables.find(table.name);
    inputs.emplace_back();
    if (trace != vector.traces.tables.end()) {
      inputs.back() = input_of(rank, vector, table, trace->second.values);
    }
  }
  return swirl::encode(swirl::make_proof(rank, *swirl::make_proving_key(vector.key), inputs));
}

}  // namespace gyre::test
