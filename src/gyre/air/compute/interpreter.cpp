// Each step works on many *lanes* at once, which are rows, or in a serial sweep runs. A *slot*
// holds one step's result for every lane.

#include "gyre/air/compute/interpreter.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>

#include "gyre/base/threads.hpp"

namespace gyre::air {
namespace {

using sweep::Array;
using sweep::Opcode;

using Function = void (*)(uint64_t* out, const uint64_t* a, const uint64_t* b, const uint64_t* c,
                          size_t count);

template <uint32_t kModulus, Opcode kOpcode>
void apply_to_lanes(uint64_t* __restrict out, const uint64_t* a, const uint64_t* b,
                    const uint64_t* c, size_t count) {
  if (count == 1) {  // One long run would spend more on the loop than on the work.
    *out = sweep::apply<kModulus, kOpcode>(*a, *b, *c);
    return;
  }
  for (size_t i = 0; i < count; ++i) out[i] = sweep::apply<kModulus, kOpcode>(a[i], b[i], c[i]);
}

template <uint32_t kModulus, size_t... kOpcodes>
constexpr std::array<Function, sizeof...(kOpcodes)> functions_of(
    std::index_sequence<kOpcodes...> /*opcodes*/) {
  return {apply_to_lanes<kModulus, static_cast<Opcode>(kOpcodes)>...};
}

// Null for an opcode that depends on more than its operands.
Function function_of(Field field, Opcode opcode) {
  constexpr auto kOpcodes = std::make_index_sequence<static_cast<size_t>(Opcode::kConstant)>();
  static constexpr auto kOverM31 = functions_of<M31::kModulus>(kOpcodes);
  static constexpr auto kOverBabyBear = functions_of<BabyBear::kModulus>(kOpcodes);
  if (opcode >= Opcode::kConstant) return nullptr;
  return (field == Field::kM31 ? kOverM31 : kOverBabyBear)[static_cast<size_t>(opcode)];
}

struct Lanes {
  uint32_t first = 0;
  uint32_t spacing = 1;
  size_t count = 1;
  bool starts = false;

  uint32_t row(size_t lane) const { return first + static_cast<uint32_t>(lane) * spacing; }
};

// A step, with the slots of its operands and its result.
struct Task {
  Function function;
  const Step* step;
  std::array<uint32_t, 3> in;
  uint32_t out;
};

// A sweep with its slots chosen. The first slots are the registers.
struct Code {
  std::vector<Task> once;  // Those whose results are the same on every row.
  std::vector<Task> each_row;
  std::vector<uint32_t> carried;  // The slot that each register takes after a row.
  uint32_t n_slots;

  explicit Code(const Sweep& sweep) : n_slots(static_cast<uint32_t>(sweep.registers.size())) {
    constexpr size_t kNever = SIZE_MAX;
    const std::vector<Step>& steps = sweep.steps;
    std::vector<size_t> last_use(steps.size());
    for (size_t id = 0; id < steps.size(); ++id) {
      for (const StepId operand : steps[id].operands) last_use[operand] = id;
    }
    for (const StepId id : sweep.registers) last_use[id] = kNever;

    std::vector<uint32_t> slots(steps.size());
    std::vector<bool> is_uniform(steps.size(), true);
    std::vector<uint32_t> free_slots;
    for (size_t id = 0; id < steps.size(); ++id) {
      const Step& step = steps[id];
      const auto& [a, b, c] = step.operands;
      is_uniform[id] =
          step.opcode < Opcode::kRow && is_uniform[a] && is_uniform[b] && is_uniform[c];
      if (is_uniform[id] || step.opcode == Opcode::kCarried) last_use[id] = kNever;
      if (step.opcode == Opcode::kCarried) {
        slots[id] = static_cast<uint32_t>(step.immediate);
        continue;
      }
      if (is_uniform[id] || (step.has_result() && free_slots.empty())) {
        slots[id] = n_slots++;
      } else if (step.has_result()) {
        slots[id] = free_slots.back();
        free_slots.pop_back();
      }
      (is_uniform[id] ? once : each_row)
          .push_back({function_of(sweep.field, step.opcode),
                      &step,
                      {slots[a], slots[b], slots[c]},
                      slots[id]});
      for (const StepId operand : step.operands) {
        if (last_use[operand] != id) continue;
        free_slots.push_back(slots[operand]);
        last_use[operand] = kNever;
      }
    }
    carried = map_vector(sweep.registers, [&](StepId id) { return slots[id]; });
  }
};

std::atomic_ref<uint64_t> sum_of(Array sums, uint64_t number) {
  return std::atomic_ref(reinterpret_cast<uint64_t*>(sums.words)[number]);
}

void enter(Array index, uint64_t fingerprint, uint64_t number) {
  const auto claim = [](uint64_t* address, uint64_t key) {
    uint64_t found = 0;
    std::atomic_ref(*address).compare_exchange_strong(found, key);
    return found;
  };
  const std::atomic_ref complement(sweep::Index(index).entry_of(fingerprint, claim).complement);
  for (uint64_t known = complement; known < ~number;)
    complement.compare_exchange_weak(known, ~number);
}

// One thread's. Once made it neither allocates nor throws.
class Machine {
 public:
  Machine(const Code& code, std::span<const Array> arrays, uint32_t height, size_t n_lanes)
      : code_(code),
        arrays_(arrays),
        height_(height),
        n_lanes_(n_lanes),
        slots_(code.n_slots * n_lanes) {
    constexpr size_t kMostOwnWords = size_t{1} << 19;
    run(code.once, {.count = n_lanes});
    for (const Task& task : code.each_row) {
      if (task.step->opcode == Opcode::kTally) sums_ = arrays[task.step->array];
    }
    if (sums_.size <= kMostOwnWords) own_sums_.resize(sums_.size / 2);
  }

  void run(const Lanes& lanes) {
    run(code_.each_row, lanes);
    for (uint32_t i = 0; i < code_.carried.size(); ++i) {
      const uint64_t* from = slot(code_.carried[i]);
      if (n_lanes_ == 1) {
        *slot(i) = *from;
      } else {
        std::copy_n(from, lanes.count, slot(i));
      }
    }
  }

  void hand_in_sums() const {
    for (size_t i = 0; i < own_sums_.size(); ++i) sum_of(sums_, i) += own_sums_[i];
  }

 private:
  uint64_t* slot(uint32_t index) { return &slots_[index * n_lanes_]; }

  void run(const std::vector<Task>& tasks, const Lanes& lanes) {
    for (const auto& [function, step, in, out] : tasks) {
      if (function != nullptr) {
        function(slot(out), slot(in[0]), slot(in[1]), slot(in[2]), lanes.count);
      } else if (step->has_result()) {
        read(*step, slot(in[0]), lanes, slot(out));
      } else {
        act(*step, slot(in[0]), slot(in[1]), lanes);
      }
    }
  }

  void read(const Step& step, const uint64_t* a, Lanes lanes, uint64_t* out) const {
    const auto each = [&](auto of_lane) {
      for (size_t i = 0; i < lanes.count; ++i) out[i] = of_lane(i);
    };
    const Array array = arrays_.empty() ? Array{} : arrays_[step.array];
    const uint64_t immediate = step.immediate;
    const uint32_t mask = height_ - 1;
    switch (step.opcode) {
      case Opcode::kRows: return each([&](size_t) { return height_; });
      case Opcode::kLength: return each([&](size_t) { return array.size; });
      case Opcode::kAt: return each([&](size_t i) { return array.at(a[i]); });
      case Opcode::kFind: return each([&](size_t i) { return sweep::Index(array).find(a[i]); });
      case Opcode::kRow: return each([&](size_t i) { return lanes.row(i); });
      case Opcode::kCell:
        return each([&](size_t i) { return array.words[(lanes.row(i) + immediate) & mask]; });
      case Opcode::kStarts: return each([&](size_t) { return lanes.starts; });
      default: return each([&](size_t) { return immediate; });
    }
  }

  void act(const Step& step, const uint64_t* a, const uint64_t* b, Lanes lanes) {
    const Array array = arrays_[step.array];
    const auto each = [&](auto on_lane) {
      for (size_t i = 0; i < lanes.count; ++i) on_lane(i);
    };
    switch (step.opcode) {
      case Opcode::kStore:
        return each([&](size_t i) { array.words[lanes.row(i)] = static_cast<uint32_t>(a[i]); });
      case Opcode::kPut:
        return each([&](size_t i) { array.words[a[i]] = static_cast<uint32_t>(b[i]); });
      case Opcode::kEnter: return each([&](size_t i) { enter(array, a[i], b[i]); });
      default: return each([&](size_t i) { tally(a[i], b[i]); });
    }
  }

  void tally(uint64_t number, uint64_t count) {
    if (number == sweep::kNotFound) return;
    if (own_sums_.empty()) {
      sum_of(sums_, number).fetch_add(count, std::memory_order_relaxed);
    } else {
      own_sums_[number] += count;
    }
  }

  const Code& code_;
  std::span<const Array> arrays_;
  uint32_t height_;
  size_t n_lanes_;
  std::vector<uint64_t> slots_;
  Array sums_{};
  std::vector<uint64_t> own_sums_;  // Threads would fight over a few sums, so each has its own.
};

}  // namespace

uint64_t fold(Field field, Opcode opcode, uint64_t a, uint64_t b, uint64_t c) {
  uint64_t result = 0;
  function_of(field, opcode)(&result, &a, &b, &c, 1);
  return result;
}

void interpret(const Sweep& sweep, std::span<const Array> arrays, RowRange rows, uint32_t spacing) {
  constexpr size_t kMostRuns = 16;  // Their rows lie far apart, and must stay in the cache.
  constexpr size_t kMostRows = 256;
  constexpr size_t kMostCells = size_t{1} << 20;
  if (rows.count == 0) return;
  const Code code(sweep);
  const uint32_t run = std::clamp(sweep.run, 1U, rows.count);
  const size_t n_runs = divide_up(rows.count, run);
  const size_t n_lanes = std::clamp<size_t>(kMostCells / code.n_slots, 1,
                                            std::min(n_runs, run == 1 ? kMostRows : kMostRuns));
  const int n_workers = usable_threads_if(n_runs > n_lanes);
  // Made here, since nothing may throw among the threads.
  std::vector<Machine> machines(n_workers, Machine(code, arrays, rows.height, n_lanes));
#pragma omp parallel for schedule(static) num_threads(n_workers)
  for (size_t first = 0; first < n_runs; first += n_lanes) {
    for (uint32_t step = 0; step < run; ++step) {
      // The last run may be cut short.
      const size_t done = first * run + step;
      const size_t n_left = done < rows.count ? divide_up(rows.count - done, run) : 0;
      machines[omp_get_thread_num()].run({rows.first + static_cast<uint32_t>(done) * spacing,
                                          run * spacing, std::min(n_lanes, n_left), step == 0});
    }
  }
  for (const Machine& machine : machines) machine.hand_in_sums();
}

}  // namespace gyre::air
