#include "gyre/air/compute/recipe_sweeps.hpp"

#include <algorithm>

#include "gyre/air/compute/sweep_builder.hpp"

namespace gyre::air {
namespace {

using Kind = ArrayId::Kind;
using sweep::Opcode;

// The sweeps of one table's values.
class ValueSweeps {
 public:
  ValueSweeps(const Definition& air, uint32_t table, Field field)
      : air_(air),
        recipe_(air.recipe->tables[table]),
        heading_{.field = field, .owner = table},
        n_supplied_(static_cast<uint32_t>(air.tables[table].supplied().size())),
        values_(recipe_.values.size()) {
    for (const Pass& pass : recipe_.passes) {
      for (const uint32_t index : pass.values) values_[index].pass = &pass;
    }
    for (const Pass& pass : recipe_.passes) {
      for (const uint32_t index : pass.values) {
        note_reads(recipe_.values[index].formula, &pass);
        note_reads(recipe_.values[index].then, &pass);
      }
    }
    for (const ComputedPublic& own : recipe_.publics) note_reads(own.formula, nullptr);
  }

  void add_to(std::vector<Sweep>& sweeps) {
    for (const Pass& pass : recipe_.passes) {
      std::optional<Sweep> narrow = sweep_of(pass, UINT32_MAX);
      sweeps.push_back(narrow ? std::move(*narrow) : sweep_of(pass, UINT64_MAX).value_or(Sweep{}));
    }
    if (!recipe_.publics.empty()) sweeps.push_back(sweep_of_publics());
  }

 private:
  struct Value {
    const Pass* pass = nullptr;
    bool is_read_later = false;
    StepId step = 0;  // Within its pass.
    uint64_t bound = 0;
  };

  // A value that a recurrence reads on the row before.
  struct Carried {
    StepId step = 0;
    std::vector<size_t> registers;  // For its halves.
  };

  void note_reads(const Formula& formula, const Pass* reader) {
    for (const Instruction& read : formula) {
      if (read.operation != Operation::kValue || values_[read.index].pass == reader) continue;
      values_[read.index].is_read_later = true;
    }
  }

  bool is_column(uint32_t index) const { return index < recipe_.n_computed; }

  ArrayId home_of(uint32_t index, bool is_high = false) const {
    if (is_column(index)) return {Kind::kColumn, n_supplied_ + index};
    return {Kind::kWord, 2 * index + (is_high ? 1 : 0)};
  }

  StepId load(SweepBuilder& builder, const Instruction& read) const {
    const uint64_t bound = values_[read.index].bound;
    const StepId low =
        builder.cell(home_of(read.index), read.offset, std::min<uint64_t>(bound, UINT32_MAX));
    if (bound <= UINT32_MAX) return low;
    return builder.join(low, builder.cell(home_of(read.index, true), read.offset, bound >> 32));
  }

  void store(SweepBuilder& builder, uint32_t index) const {
    const Value& value = values_[index];
    builder.act(Opcode::kStore, home_of(index), builder.half(value.step, false));
    if (value.bound <= UINT32_MAX) return;
    builder.act(Opcode::kStore, home_of(index, true), builder.half(value.step, true));
  }

  static Carried new_carried(SweepBuilder& builder, uint64_t bound) {
    const auto [low, number] = builder.new_register(std::min<uint64_t>(bound, UINT32_MAX));
    if (bound <= UINT32_MAX) return {low, {number}};
    const auto [high, next_number] = builder.new_register(UINT32_MAX);
    return {builder.join(low, high), {number, next_number}};
  }

  // Takes the carried words to be within a bound, and gives nothing if that does not follow.
  std::optional<Sweep> sweep_of(const Pass& pass, uint64_t carried_bound) {
    Sweep heading = heading_;
    if (pass.is_serial) heading.run = static_cast<uint32_t>(recipe_.run);
    SweepBuilder builder(heading, &air_);
    std::map<uint32_t, Carried> carried;
    const SweepBuilder::ReadValue read_value = [&](const Instruction& read) {
      if (values_[read.index].pass != &pass) return load(builder, read);
      if (read.offset == 0) return values_[read.index].step;
      if (!carried.contains(read.index)) {
        carried[read.index] =
            new_carried(builder, is_column(read.index) ? builder.largest_residue() : carried_bound);
      }
      return carried[read.index].step;
    };
    for (const uint32_t index : pass.values) {
      const ComputedValue& written = recipe_.values[index];
      Value& value = values_[index];
      value.step = builder.add(written.formula, read_value);
      if (!written.then.empty()) {
        const StepId then = builder.add(written.then, read_value);
        value.step = builder.apply(Opcode::kSelect, builder.starts(), value.step, then);
      }
      if (is_column(index)) value.step = builder.apply(Opcode::kReduce, value.step);
      value.bound = builder.bound_of(value.step);
      if (is_column(index) || value.is_read_later) store(builder, index);
    }
    for (const auto& [index, own] : carried) {
      if (values_[index].bound > carried_bound) return std::nullopt;
      for (size_t i = 0; i < own.registers.size(); ++i) {
        builder.carry(own.registers[i], builder.half(values_[index].step, i == 1));
      }
    }
    return std::move(builder).finish();
  }

  Sweep sweep_of_publics() const {
    SweepBuilder builder({heading_.field, Sweep::Over::kLastRow, heading_.owner}, &air_);
    for (const auto& [index, formula] : recipe_.publics) {
      const StepId value =
          builder.add(formula, [&](const Instruction& read) { return load(builder, read); });
      const StepId residue = builder.apply(Opcode::kReduce, value);
      builder.act(Opcode::kPut, {Kind::kResults}, builder.constant(index), residue);
    }
    return std::move(builder).finish();
  }

  const Definition& air_;
  const TableRecipe& recipe_;
  Sweep heading_;
  uint32_t n_supplied_;
  std::vector<Value> values_;
};

Sweep sweep_of_padding(std::span<const Formula> padding, uint32_t table, Field field) {
  SweepBuilder builder({field, Sweep::Over::kPadding, table});
  for (uint32_t i = 0; i < padding.size(); ++i) {
    builder.act(Opcode::kStore, {Kind::kColumn, i},
                builder.apply(Opcode::kReduce, builder.add(padding[i])));
  }
  return std::move(builder).finish();
}

Sweep sweep_of_key(const Recipe& recipe, uint32_t key, Field field) {
  SweepBuilder builder({field, Sweep::Over::kRowsOfKey, key});
  const std::vector<StepId> values = map_vector(recipe.keys[key], [&](uint32_t source) {
    return builder.at({Kind::kSource, source}, builder.row(), UINT32_MAX);
  });
  const StepId fingerprint = builder.fingerprint(values);
  builder.act(Opcode::kEnter, {Kind::kKey, key}, fingerprint, builder.row());
  return std::move(builder).finish();
}

}  // namespace

std::vector<Sweep> recipe_sweeps(const Definition& air, Field field) {
  std::vector<Sweep> sweeps;
  if (!air.recipe) return sweeps;
  for (uint32_t key = 0; key < air.recipe->keys.size(); ++key) {
    sweeps.push_back(sweep_of_key(*air.recipe, key, field));
  }
  for (uint32_t table = 0; table < air.tables.size(); ++table) {
    const std::vector<Formula>& padding = air.recipe->tables[table].padding;
    if (!padding.empty()) sweeps.push_back(sweep_of_padding(padding, table, field));
    ValueSweeps(air, table, field).add_to(sweeps);
  }
  return sweeps;
}

}  // namespace gyre::air
