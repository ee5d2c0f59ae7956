#pragma once

// compute/ fills the columns that an AIR does not leave to its traces. It turns the formulas, the
// intermediates and the counting of uses into sweeps, which the host interprets and a GPU compiles.
// air/recipe.hpp has more terms. Columns here hold canonical integers, in execution order.
//
//   sweep    A straight-line program that runs on some rows of one table. It reads no array that it
//            writes, so its rows may come in any order, but for those of one run.
//   step     One of its operations, with a result of 64 bits: see math/sweep_step.hpp.
//   array    Words that steps read or write: a column, a source, an index or the like.
//   sweeper  Whoever runs sweeps, in memory of its own.

#include <array>
#include <memory>

#include "gyre/air/recipe.hpp"
#include "gyre/air/traces/trace_view.hpp"
#include "gyre/base/utility.hpp"
#include "gyre/math/field.hpp"
#include "gyre/math/sweep_step.hpp"

namespace gyre::air {

struct ArrayId {
  enum class Kind : uint8_t {
    kColumn,  // These three are the table's own.
    kFixed,
    kWord,  // Twice a value's number, plus 1 for its high half.
    kSource,
    kKey,  // An index of its rows.
    kPublics,
    kResults,     // The public values that are computed.
    kParameters,  // Of two words: the fingerprints' seed, and each counted lookup's first offer.
    kOffers,      // An index of the rows of the lookups whose count is "auto".
    kSums,        // The uses of each of those.
  };

  Kind kind = Kind::kColumn;
  uint32_t index = 0;

  auto operator<=>(const ArrayId&) const = default;
};

using StepId = uint32_t;

struct Step {
  sweep::Opcode opcode = sweep::Opcode::kConstant;
  std::array<StepId, 3> operands{};  // Those that it does not use are step 0, the constant 0.
  uint32_t array = 0;                // Index into Sweep::arrays.
  uint64_t immediate = 0;            // A constant, a cell's offset modulo 2^32, or a register.
  uint64_t bound = 0;                // No result is greater.

  bool has_result() const { return opcode < sweep::Opcode::kStore; }
  bool operator==(const Step&) const = default;
};

struct Sweep {
  enum class Over : uint8_t { kAllRows, kPadding, kLastRow, kRowsOfKey };

  Field field = Field::kM31;
  Over over = Over::kAllRows;
  uint32_t owner = 0;  // Index into Definition::tables, or into Recipe::keys.
  uint32_t run = 0;    // Zero unless a run's rows must come in order.
  std::vector<Step> steps;
  std::vector<ArrayId> arrays;
  std::vector<StepId> registers;  // What each carries to the next row, in 32 bits.
};

// All of a plain AIR's, in order.
struct Sweeps {
  std::vector<Sweep> all;
  size_t n_before_publics = 0;  // The others may read the computed public values.
};

Sweeps sweeps_of(const Definition& air, Field field);

// Some rows of a table that has `height`.
struct RowRange {
  uint32_t height = 0;
  uint32_t first = 0;
  uint32_t count = 0;
};

// Columns in a sweeper's memory.
struct Placed {
  uint32_t* words = nullptr;
  size_t stride = 0;
  std::shared_ptr<void> owner;  // Null if they are borrowed.

  uint32_t* column(size_t index) const { return words + index * stride; }
};

// Runs the sweeps that it was made for. Its calls take effect in order.
class Sweeper : public Polymorphic {
 public:
  virtual Memory memory() const = 0;
  // False while its code is being compiled.
  virtual bool is_ready() { return true; }

  // Columns that start with the cells of a trace in host memory, which may have none. If that has
  // them all, they may be borrowed. `name` is for messages.
  virtual Placed place(const TraceView& given, size_t n_rows, size_t n_columns,
                       std::string_view name) = 0;
  virtual void clear(sweep::Array array) = 0;
  virtual std::vector<uint32_t> read(sweep::Array array) = 0;
  virtual void run(size_t sweep, std::span<const sweep::Array> arrays, RowRange rows) = 0;
};

// Whether a trace in host memory is in the form that sweeps read.
inline bool is_sweepable(const TraceView& trace) {
  return trace.layout == Layout::kColumnMajor && trace.order == RowOrder::kExecution &&
         !trace.is_montgomery && trace.packed == nullptr;
}

}  // namespace gyre::air
