#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gyre/api/air.hpp"
#include "gyre/api/expr.hpp"
#include "gyre/api/word32.hpp"

namespace gyre {
namespace detail {
struct AirDraft;
struct TableDraft;
}  // namespace detail

// The AIR file's `rows`, `max_rows`, `optional` and `run`.
struct TableOptions {
  std::optional<uint64_t> rows;
  std::optional<uint64_t> max_rows;
  bool optional = false;
  std::optional<uint64_t> run;
};

// Adds to one table of an AirBuilder. Copies add to the same table.
class GYRE_API TableBuilder : public detail::Handle<detail::TableDraft> {
 public:
  using Handle::Handle;

  // Each of these declares a name. Columns are in the trace's order.
  Expr column(const std::string& name) const;
  template <class... Names>
  std::array<Expr, sizeof...(Names)> columns(const Names&... names) const {
    return {column(names)...};
  }
  // The columns of one file and `id` form one group.
  Expr fixed_column(const std::string& name, const std::string& file,
                    const std::string& id = {}) const;
  Expr public_value(const std::string& name) const;
  Expr let(const std::string& name, const Expr& value) const;
  std::vector<Expr> column_array(const std::string& name, size_t size) const;
  std::vector<Expr> public_array(const std::string& name, size_t size) const;
  std::vector<Expr> let_array(const std::string& name, const std::vector<Expr>& values) const;

  // Each of these declares a name whose values Gyre computes: see docs/reference/computed.md.
  Expr compute(const std::string& name, const Expr& formula) const;
  Expr word(const std::string& name, const Expr& formula) const;
  Expr compute_fixed(const std::string& name, const Expr& formula) const;
  Expr compute_public(const std::string& name, const Expr& formula) const;
  Expr periodic(const std::string& name, const std::vector<Expr>& values) const;
  std::vector<Expr> compute_array(const std::string& name, const std::vector<Expr>& formulas) const;
  std::vector<Expr> word_array(const std::string& name, const std::vector<Expr>& formulas) const;
  std::vector<Expr> compute_public_array(const std::string& name,
                                         const std::vector<Expr>& formulas) const;
  // Makes a computed column or a word a recurrence. Its own formula then starts each run.
  void then(const Expr& value, const Expr& formula) const;

  // The columns of a word that a formula gives. Only the bits get constraints, on every row.
  Word32 compute_bits(const std::string& name, const Expr& formula) const;
  Word32 compute_halves(const std::string& name, const Expr& formula) const;
  // Adds a column for each half's carry, and looks both up on `bus`, which must offer only numbers
  // below 2^14. The result is the sum modulo 2^32 wherever you constrain it to equal a word whose
  // halves have 16 bits. Where this table's condition is not 1, the carries are marked free.
  Word32 carry(const std::string& name, const Word32& sum, const std::string& bus) const;

  // The file's `padding`, `least_rows` and `free`.
  void pad(const std::string& column, const Expr& formula) const;
  void set_least_rows(const Expr& formula) const;
  void mark_free(const std::string& column, const Expr& when = 1) const;

  // Makes declared columns one group, which SWIRL commits to apart from the rest.
  void add_cached_group(const std::vector<Expr>& columns) const;

  // A name that is already declared, or "first" or "last".
  Expr operator[](const std::string& name) const;

  // The same table, with constraints and lookups' counts multiplied by `condition`.
  [[nodiscard]] TableBuilder when(const Expr& condition) const;
  [[nodiscard]] TableBuilder when_first_row() const { return when((*this)["first"]); }
  [[nodiscard]] TableBuilder when_last_row() const { return when((*this)["last"]); }
  [[nodiscard]] TableBuilder when_transition() const { return when(1 - (*this)["last"]); }
  // The same table, with lookups put in this batch. Give one to all of a table's lookups or none.
  [[nodiscard]] TableBuilder in_batch(uint32_t batch) const;
  // The same table, with this name in messages for the constraints and lookups that it adds.
  [[nodiscard]] TableBuilder named(const std::string& name) const;

  void assert_zero(const Expr& value) const;
  void assert_eq(const Expr& left, const Expr& right) const { assert_zero(left - right); }
  void assert_eq(const Word32& left, const Word32& right) const;
  void assert_bool(const Expr& value) const { assert_zero(value * (value - 1)); }

  // Looks a tuple up. Your constraints must keep the count, times any condition, within `weight`.
  void send(const std::string& bus, std::vector<Expr> values, const Expr& count = 1,
            uint32_t weight = 1) const;
  // Offers a tuple: a lookup of weight 0 with the count negated.
  void receive(const std::string& bus, std::vector<Expr> values, const Expr& count = 1) const;
  // Offers a tuple on every row, and has Gyre count its uses.
  void offer(const std::string& bus, std::vector<Expr> values) const;

 private:
  Expr conditioned(const Expr& value) const;
  TableBuilder unconditioned() const;

  std::optional<Expr> condition_;
  std::optional<uint32_t> batch_;
  std::string name_;
};

// Writes an AIR file: see docs/reference/api.md. Copies add to the same AIR, on one thread at a
// time.
class GYRE_API AirBuilder : public detail::Handle<detail::AirDraft> {
 public:
  AirBuilder();

  // Starts from an AIR file, all of which is kept.
  static AirBuilder load(const std::filesystem::path& path);
  static AirBuilder parse(std::string_view json);

  // The file's `protocol` and `secret`, and an entry of its `buses`. Each replaces an earlier
  // choice.
  void set_protocol(Protocol protocol) const;
  void set_secret(bool is_secret) const;
  void set_bus_number(const std::string& bus, uint32_t number) const;

  // An entry of the file's `inputs`. Without columns it is a file of bytes.
  void add_input(const std::string& name, const std::vector<std::string>& columns = {}) const;

  TableBuilder add_table(const std::string& name, const TableOptions& options = {}) const;
  TableBuilder table(const std::string& name) const;

  // Checks the AIR as Air::parse does. Messages cite the lines of `to_json`.
  Air build(const AirOptions& options = {}) const;
  std::string to_json() const;
  // Atomically. Fixed columns' paths are written as they were given.
  void save(const std::filesystem::path& path) const;
};

}  // namespace gyre
