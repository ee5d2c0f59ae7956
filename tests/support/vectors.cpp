#include "tests/support/vectors.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "gyre/air/parse/air_file.hpp"
#include "gyre/circle/prover/stark_prover.hpp"
#include "gyre/circle/statement.hpp"
#include "gyre/comm/groups.hpp"
#include "gyre/io/file.hpp"
#include "gyre/swirl/format/codec.hpp"
#include "gyre/swirl/prover/prover.hpp"
#include "gyre/swirl/prover/proving_key.hpp"

namespace gyre::test {
namespace {

constexpr size_t kMostBytes = size_t{1} << 30;

Vector load_folder(const std::filesystem::path& folder, uint32_t modulus, const char* proof_file) {
  Vector vector{air::load_air(folder / "air.json")};
  vector.traces = air::read_traces(vector.air, folder / "traces", modulus);
  for (const air::FixedGroup& group : vector.air.fixed_groups) {
    vector.fixed_groups.push_back(air::read_fixed_group(vector.air, group, modulus));
  }
  vector.proof_bytes = io::read_file(folder / proof_file, kMostBytes);
  return vector;
}

TraceView trace_of(const Vector& vector, const std::string& table) {
  const auto entry = vector.traces.tables.find(table);
  if (entry == vector.traces.tables.end()) return {};
  const io::HostTable& values = entry->second.values;
  return {values.data(), values.n_rows(), values.n_columns()};
}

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

Vector load_vector(const std::string& name) {
  Vector vector = load_folder("tests/vectors/" + name, M31::kModulus, "proof.gyre");
  circle::require_provable(vector.air);
  return vector;
}

std::string prove(Ops& ops, const Vector& vector, const shard::Strategy& strategy,
                  shard::Watcher watcher) {
  const circle::Shape shape = circle::decode_proof(vector.proof_bytes).shape;
  SoloGroup group;
  shard::Rank rank(ops, group, std::move(watcher), strategy);
  const circle::Setup setup = circle::make_setup(
      rank, lower(circle::make_layout(vector.air, circle::log_rows_of(shape), shape.settings)),
      [&](uint32_t index) -> const io::HostTable& { return vector.fixed_groups[index]; });

  std::vector<TraceView> traces;
  traces.reserve(setup.layout.components.size());
  for (const circle::Component& component : setup.layout.components) {
    traces.push_back(trace_of(vector, component.table->name));
  }
  std::vector<M31> public_values;
  public_values.reserve(vector.air.publics.size());
  for (const std::string& name : vector.air.publics) {
    public_values.push_back(M31{vector.traces.public_values.at(name)});
  }
  return encode(make_proof(rank, setup, air::air_digest(vector.air), traces, public_values));
}

std::vector<std::filesystem::path> swirl_vector_folders() {
  const char* chosen = std::getenv("GYRE_SWIRL_VECTORS");
  std::vector<std::filesystem::path> folders(
      std::filesystem::directory_iterator(chosen != nullptr ? chosen : "tests/vectors/swirl"), {});
  std::erase_if(folders, [](const auto& folder) { return !exists(folder / "proof.bin"); });
  std::ranges::sort(folders);
  return folders;
}

SwirlVector load_swirl_vector(const std::filesystem::path& folder) {
  SwirlVector vector{load_folder(folder, BabyBear::kModulus, "proof.bin")};
  vector.key = std::make_shared<swirl::Key>(
      swirl::decode_key(io::read_file(folder / "key.bin", kMostBytes)));
  return vector;
}

std::string prove(Ops& ops, const SwirlVector& vector, const shard::Strategy& strategy,
                  shard::Watcher watcher) {
  SoloGroup group;
  shard::Rank rank(ops, group, std::move(watcher), strategy);
  std::vector<std::optional<swirl::TableInput>> inputs;
  for (const air::Table& table : vector.air.tables) {
    const auto trace = vector.traces.tables.find(table.name);
    inputs.emplace_back();
    if (trace != vector.traces.tables.end()) {
      inputs.back() = input_of(rank, vector, table, trace->second.values);
    }
  }
  swirl::ProvingKey key(std::make_shared<swirl::LoweredKey>(vector.key));
  return swirl::encode(swirl::make_proof(rank, key, inputs).proof);
}

}  // namespace gyre::test
