#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "gyre/base/fail.hpp"
#include "gyre/base/utility.hpp"
#include "gyre/witness/code.hpp"

namespace gyre::witness {
namespace {

// Calls can double a program with each function, so this bounds the work on all of them together.
constexpr size_t kMostInstructions = size_t{1} << 23;

// A fused sum needs all of its factors at once, so a longer one is fused in parts.
constexpr uint32_t kMostTerms = 64;

using Values = std::vector<uint32_t>;

struct InstructionHash {
  size_t operator()(const Instruction& instruction) const {
    auto hash = static_cast<size_t>(instruction.opcode);
    const auto mix = [&](uint32_t word) {
      hash = (hash ^ word) * 0x9e3779b97f4a7c15 + (hash >> 29);
    };
    std::ranges::for_each(instruction.immediates, mix);
    std::ranges::for_each(instruction.operands, mix);
    return hash;
  }
};

// Makes a function without calls, in which no value is computed twice.
class Builder {
 public:
  explicit Builder(uint32_t n_arguments) : function_{n_arguments}, n_values_(n_arguments) {}

  // Returns its first result.
  uint32_t emit(Instruction instruction) {
    const uint32_t n_results = n_results_of(instruction);
    if (n_results != 0) {
      const auto [known, is_new] = first_results_.try_emplace(instruction, n_values_);
      if (!is_new) return known->second;
    }
    function_.instructions.push_back(std::move(instruction));
    return std::exchange(n_values_, n_values_ + n_results);
  }

  // Emits it on what `values` gives for its operands, and adds its results to those.
  void replay(const Instruction& instruction, Values& values) {
    const uint32_t first =
        emit({instruction.opcode, instruction.immediates, renamed(instruction.operands, values)});
    for (uint32_t i = 0; i < n_results_of(instruction); ++i) values.push_back(first + i);
  }

  Function finish(Values results) && {
    function_.results = std::move(results);
    return std::move(function_);
  }

  static Values renamed(const Values& old, const Values& values) {
    return map_vector(old, [&](uint32_t value) { return values[value]; });
  }

 private:
  Function function_;
  uint32_t n_values_;
  std::unordered_map<Instruction, uint32_t, InstructionHash> first_results_;
};

void require_short(std::span<const Function> functions) {
  std::vector<size_t> lengths;
  size_t total = 0;
  for (const auto& [n_arguments, instructions, results] : functions) {
    size_t length = n_arguments + instructions.size() + results.size();
    for (const Instruction& instruction : instructions) {
      if (instruction.opcode == Opcode::kCall) length += lengths[instruction.immediates[0]];
    }
    total += lengths.emplace_back(length);
    require_range("a row program's length with its calls", total, 0, kMostInstructions);
  }
}

Values arguments_of(const Function& function) {
  Values values(function.n_arguments);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

// For each value but the arguments, the instruction that gives it.
std::vector<const Instruction*> definitions_of(const Function& flat) {
  std::vector<const Instruction*> definitions(flat.n_arguments);
  for (const Instruction& instruction : flat.instructions) {
    definitions.insert(definitions.end(), n_results_of(instruction), &instruction);
  }
  return definitions;
}

Function without_unused(Function flat) {
  std::vector<bool> is_used(definitions_of(flat).size());
  std::vector<bool> is_kept(flat.instructions.size());
  for (const uint32_t value : flat.results) is_used[value] = true;
  auto end = is_used.end();
  for (size_t i = flat.instructions.size(); i-- > 0;) {
    const auto begin = end - n_results_of(flat.instructions[i]);
    is_kept[i] = begin == end || std::find(begin, end, true) != end;
    end = begin;
    if (!is_kept[i]) continue;
    for (const uint32_t value : flat.instructions[i].operands) is_used[value] = true;
  }

  Function kept{flat.n_arguments};
  Values values = arguments_of(flat);
  uint32_t n_values = flat.n_arguments;
  for (size_t i = 0; i < flat.instructions.size(); ++i) {
    Instruction& instruction = flat.instructions[i];
    for (uint32_t k = n_results_of(instruction); k > 0; --k) {
      values.push_back(is_kept[i] ? n_values++ : 0);
    }
    if (!is_kept[i]) continue;
    for (uint32_t& value : instruction.operands) value = values[value];
    kept.instructions.push_back(std::move(instruction));
  }
  kept.results = Builder::renamed(flat.results, values);
  return kept;
}

bool is_sum(Opcode opcode) {
  return opcode == Opcode::kFieldAdd || opcode == Opcode::kFieldSubtract;
}

class SumFuser {
 public:
  explicit SumFuser(const Function& flat)
      : flat_(flat), definitions_(definitions_of(flat)), is_inner_(definitions_.size()) {
    std::vector<uint32_t> n_uses(definitions_.size());
    std::vector<uint32_t> n_terms;
    for (const Instruction& user : flat.instructions) {
      uint32_t n_own = 0;
      for (const uint32_t value : user.operands) {
        const Opcode opcode = definitions_[value]->opcode;
        is_inner_[value] = ++n_uses[value] == 1 && is_sum(user.opcode) &&
                           (is_sum(opcode) || opcode == Opcode::kFieldMultiply) &&
                           n_terms[value] < kMostTerms;
        n_own += is_inner_[value] ? n_terms[value] : 1;
      }
      n_terms.insert(n_terms.end(), n_results_of(user), is_sum(user.opcode) ? n_own : 1);
    }
  }

  Function run() && {
    for (const Instruction& instruction : flat_.instructions) {
      const Values& operands = instruction.operands;
      const uint32_t n_results = n_results_of(instruction);
      if (operands.empty() || (n_results == 1 && is_inner_[values_.size()])) {
        values_.push_back(0);  // Its users emit it.
      } else if (is_sum(instruction.opcode) && (is_inner_[operands[0]] || is_inner_[operands[1]])) {
        values_.push_back(sum_of(factors_of(instruction)));
      } else {
        const uint32_t first =
            builder_.emit({instruction.opcode, instruction.immediates,
                           map_vector(operands, [&](uint32_t old) { return value_of(old); })});
        for (uint32_t i = 0; i < n_results; ++i) values_.push_back(first + i);
      }
    }
    return std::move(builder_).finish({});
  }

 private:
  uint32_t value_of(uint32_t old) {
    return definitions_[old]->operands.empty() ? builder_.emit(*definitions_[old]) : values_[old];
  }

  uint32_t constant(M31 value, bool is_negated) {
    return builder_.emit({Opcode::kConstant, {(is_negated ? -value : value).value}});
  }

  // The two factors of a term.
  std::array<uint32_t, 2> term(uint32_t old, bool is_negated) {
    if (!is_inner_[old]) return {constant(M31{1}, is_negated), value_of(old)};
    const Values& factors = definitions_[old]->operands;
    if (!is_negated) return {value_of(factors[0]), value_of(factors[1])};
    for (const size_t i : {0, 1}) {
      const Instruction& factor = *definitions_[factors[i]];
      if (factor.opcode != Opcode::kConstant) continue;
      return {constant(M31{factor.immediates[0]}, true), value_of(factors[1 - i])};
    }
    return {
        constant(M31{1}, true),
        builder_.emit({Opcode::kFieldMultiply, {}, {value_of(factors[0]), value_of(factors[1])}})};
  }

  Values factors_of(const Instruction& root) {
    std::vector<std::pair<uint32_t, bool>> pending;
    const auto open = [&](const Instruction& sum, bool is_negated) {
      pending.emplace_back(sum.operands[1], is_negated != (sum.opcode == Opcode::kFieldSubtract));
      pending.emplace_back(sum.operands[0], is_negated);
    };
    Values factors;
    for (open(root, false); !pending.empty();) {
      const auto [old, is_negated] = pending.back();
      pending.pop_back();
      if (is_inner_[old] && is_sum(definitions_[old]->opcode)) {
        open(*definitions_[old], is_negated);
      } else {
        std::ranges::copy(term(old, is_negated), std::back_inserter(factors));
      }
    }
    return factors;
  }

  // Each dot takes the one before as a term.
  uint32_t sum_of(const Values& factors) {
    Values operands;
    for (const uint32_t factor : factors) {
      if (operands.size() == 2 * kMostProducts) {
        operands = {builder_.emit({Opcode::kFieldDot, {}, operands}), constant(M31{1}, false)};
      }
      operands.push_back(factor);
    }
    return builder_.emit({Opcode::kFieldDot, {}, operands});
  }

  const Function& flat_;
  std::vector<const Instruction*> definitions_;
  std::vector<bool> is_inner_;  // Whether a value is a sum or a product that only one sum uses.
  Builder builder_{0};
  Values values_;
};

}  // namespace

Function flatten(std::span<const Function> functions) {
  require_short(functions);
  std::vector<Function> flat;
  for (const Function& function : functions) {
    Builder builder(function.n_arguments);
    Values values = arguments_of(function);
    for (const Instruction& instruction : function.instructions) {
      if (instruction.opcode != Opcode::kCall) {
        builder.replay(instruction, values);
        continue;
      }
      const Function& callee = flat[instruction.immediates[0]];
      Values inner = Builder::renamed(instruction.operands, values);
      for (const Instruction& inlined : callee.instructions) builder.replay(inlined, inner);
      for (const uint32_t result : callee.results) values.push_back(inner[result]);
    }
    const bool is_row = &function == &functions.back();
    flat.push_back(without_unused(
        std::move(builder).finish(is_row ? Values{} : Builder::renamed(function.results, values))));
  }
  return std::move(flat.back());
}

Function fuse_sums(const Function& flat) { return SumFuser(flat).run(); }

}  // namespace gyre::witness
