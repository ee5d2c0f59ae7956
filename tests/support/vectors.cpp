#include "tests/support/vectors.hpp"

#include "gyre/air/parse/air_file.hpp"
#include "gyre/circle/prover/proof_prover.hpp"
#include "gyre/circle/statement.hpp"
#include "gyre/comm/solo_group.hpp"
#include "gyre/io/file.hpp"

namespace gyre::test {
namespace {

TraceView trace_of(const Vector& vector, const std::string& table) {
  const auto entry = vector.traces.tables.find(table);
  if (entry == vector.traces.tables.end()) return {};
  const io::HostTable& values = entry->second.values;
  return {values.data(), values.n_rows(), values.n_columns()};
}

}  // namespace

Vector load_vector(const std::string& name) {
  constexpr size_t kMostProofBytes = size_t{1} << 20;
  const std::filesystem::path folder = std::filesystem::path("tests/vectors") / name;
  Vector vector{air::load_air(folder / "air.json")};
  circle::require_provable(vector.air);
  vector.traces = air::read_traces(vector.air, folder / "traces", M31::kModulus);
  for (const air::FixedGroup& group : vector.air.fixed_groups) {
    vector.fixed_groups.push_back(air::read_fixed_group(vector.air, group, M31::kModulus));
  }
  vector.proof_bytes = io::read_file(folder / "proof.gyre", kMostProofBytes);
  return vector;
}

std::string prove(Ops& ops, const Vector& vector) {
  const circle::Shape shape = circle::decode_proof(vector.proof_bytes).shape;
  SoloGroup group;
  shard::Rank rank(ops, group);
  const circle::Plan plan = circle::make_plan(
      rank, circle::make_layout(vector.air, circle::log_rows_of(shape), shape.settings),
      [&](uint32_t index) -> const io::HostTable& { return vector.fixed_groups[index]; });

  std::vector<TraceView> traces;
  traces.reserve(plan.layout.components.size());
  for (const circle::Component& component : plan.layout.components) {
    traces.push_back(trace_of(vector, component.table->name));
  }
  std::vector<M31> public_values;
  public_values.reserve(vector.air.publics.size());
  for (const std::string& name : vector.air.publics) {
    public_values.push_back(M31{vector.traces.public_values.at(name)});
  }
  return encode(make_proof(rank, plan, circle::air_digest(vector.air), traces, public_values));
}

}  // namespace gyre::test
