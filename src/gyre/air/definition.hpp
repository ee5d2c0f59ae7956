#pragma once

// air/ holds the AIR, Gyre's description of what is proved, and needs no device. An AIR has tables.
// A table has columns, whose values are its trace; fixed columns, which the verifier knows too;
// constraints; and lookups, which send tuples to a named bus or receive them from it. A let is a
// named expression. parse/ reads an AIR file, builder/ writes one, traces/ reads the values,
// compute/ adds those that the AIR has formulas for, check/ evaluates an AIR on the host, and tape/
// turns its expressions into programs for the devices.
//
// `Definition` is an AIR as its author wrote it, with names resolved. It belongs to no field, and
// nothing in it is optimised, since proofs are bound to this form: see
// docs/specification/transcript.md.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gyre/air/protocol.hpp"
#include "gyre/math/digest.hpp"

namespace gyre::air {

// The limits of docs/reference/limits.md that hold under every protocol.
inline constexpr size_t kMaxAirFileBytes = size_t{64} << 20;
inline constexpr size_t kMaxPublicFileBytes = size_t{64} << 20;
inline constexpr size_t kMaxTables = 4096;
inline constexpr size_t kMaxColumns = 65536;  // Also of fixed columns, and of public values.
inline constexpr size_t kMaxNodes = size_t{1} << 22;
inline constexpr size_t kMaxNesting = 256;
inline constexpr size_t kMaxTupleLength = 4096;
inline constexpr size_t kMaxNameBytes = 255;
inline constexpr uint64_t kMaxExponent = UINT32_MAX;
inline constexpr uint64_t kMaxRowOffset = uint64_t{1} << 20;
inline constexpr uint64_t kMaxRows = uint64_t{1} << 30;
inline constexpr uint64_t kMaxBusNumber = (uint64_t{1} << 30) - 1;

using NodeId = uint32_t;

enum class Op : uint8_t {
  kInteger,  // `value`.
  kColumn,   // Table::columns[index], `offset` rows on.
  kFixed,    // Table::fixed_columns[index], `offset` rows on.
  kPublic,   // Definition::publics[index].
  kLet,      // Table::lets[index], whose root is `left`.
  kFirst,
  kLast,
  kAdd,
  kSub,
  kMul,
  kNeg,  // Of `left`.
  kPow,  // `left` to the power `value`.
};

struct Node {
  Op op = Op::kInteger;
  NodeId left = 0;
  NodeId right = 0;
  uint32_t index = 0;
  int32_t offset = 0;
  uint64_t value = 0;
  // As written: `x - x` has degree 1. Saturates instead of overflowing.
  uint32_t degree = 0;
  // The bytes of the expression's text that this node spans.
  uint32_t text_begin = 0;
  uint32_t text_end = 0;
};

// Its nodes are Table::nodes[begin..root], in postfix order.
struct Expression {
  std::string text;
  NodeId begin = 0;
  NodeId root = 0;
  uint32_t line = 0;  // In the AIR file, from 1.
  std::string name;   // Of a constraint. It may be empty.
};

// `next` of a let reads a copy of it, whose columns are all `offset` rows on.
struct Let {
  std::string name;
  Expression expression;
  int32_t offset = 0;
  uint32_t original = 0;               // Of a copy.
  std::map<int32_t, uint32_t> copies;  // Of an original, by their offsets.
};

// Cells that the author means to leave to the prover: those of the rows where `when` is not zero.
struct Freedom {
  uint32_t column = 0;
  std::optional<Expression> when;
};

struct Lookup {
  uint32_t bus = 0;  // Index into Definition::buses.
  std::vector<Expression> values;
  Expression count;
  uint32_t weight = 1;
  // Given for all of a table's lookups or none; the numbers in use are 0, 1, 2... without gaps.
  std::optional<uint32_t> batch;
  std::optional<uint32_t> uses;  // The column that Gyre counts in, if the count is "auto".
  std::string name;              // It may be empty.
};

struct Bus {
  std::string name;
  uint32_t number = 0;
  uint32_t tuple_length = 0;
};

// The columns of one file, or of some formulas. Tables that give a file the same `id` share one
// group.
struct FixedGroup {
  std::string id;  // Empty if none was given. That of formulas spells them out.
  std::string file;
  std::vector<std::string> columns;
  // Formulas take their table's height. One that the prover chooses is known only in a plain AIR.
  uint32_t table = 0;
  std::optional<uint32_t> log_rows;

  bool has_formulas() const { return file.empty(); }
};

struct FixedColumn {
  uint32_t group = 0;  // Index into Definition::fixed_groups.
  uint32_t column = 0;
};

struct Table {
  std::string name;
  std::optional<uint32_t> log_rows;
  std::optional<uint32_t> log_max_rows;
  bool optional = false;
  std::vector<std::string> columns;
  std::vector<std::vector<uint32_t>> cached;  // Groups of indices into `columns`.
  std::vector<uint32_t> fixed_groups;         // Indices into Definition::fixed_groups.
  std::vector<FixedColumn> fixed_columns;     // Those groups' columns, in order.
  std::vector<uint32_t> publics;              // Indices into Definition::publics.
  std::vector<Let> lets;                      // Sorted by name, and then the copies.
  std::vector<Expression> constraints;
  std::vector<Lookup> lookups;
  // Operands come before their users, across lets too, so one forward pass evaluates them all.
  std::vector<Node> nodes;
  std::vector<Freedom> freedoms;
  // `columns` ends with those that Gyre fills: computed ones, uses, and intermediates.
  size_t n_filled = 0;
  std::vector<NodeId> intermediates;  // What each of those equals: see lowering.hpp.

  std::span<const std::string> supplied() const {
    return std::span(columns).first(columns.size() - n_filled);
  }
};

struct Recipe;

struct Definition {
  std::string origin;            // What messages call the AIR: its file's path.
  std::filesystem::path folder;  // Fixed columns' files are relative to it.
  Protocol protocol = kDefaultProtocol;
  bool is_secret = true;
  std::vector<Table> tables;
  std::vector<std::string> publics;  // These three are in order of first appearance.
  std::vector<Bus> buses;
  std::vector<FixedGroup> fixed_groups;
  std::string file_name;                 // Within `folder`. Empty if the AIR came from no file.
  std::shared_ptr<const Recipe> recipe;  // Null if Gyre computes nothing of it.
};

// The bytes that stand for the AIR in a statement. Stored proofs depend on every one of them:
// see docs/specification/transcript.md.
std::string canonical_encoding(const Definition& air);
// Their hash, which the proofs and keys of both protocols carry.
Digest air_digest(const Definition& air);

}  // namespace gyre::air
