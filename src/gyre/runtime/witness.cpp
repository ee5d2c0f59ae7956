#include "gyre/api/witness.hpp"

#include "gyre/runtime/ranks.hpp"
#include "gyre/shard/transforms.hpp"
#include "gyre/shard/witness.hpp"

namespace gyre::witness {

std::vector<std::vector<uint32_t>> write(const Device& device, const Witness& witness) {
  require_well_formed(witness);
  return runtime::Ranks(state_of(device)).run([&](shard::Rank& rank) {
    rank.begin_stage(Stage::kWitness);
    shard::WitnessWriter writer(rank, witness);
    std::vector<std::vector<uint32_t>> cells(witness.tables.size());
    for (size_t i = 0; i < cells.size(); ++i) {
      const shard::Table values = writer.write(i).values;
      if (values.view().n_columns() != 0) cells[i] = shard::download(rank, values.view());
    }
    writer.require_no_fault();
    return cells;
  });
}

}  // namespace gyre::witness
