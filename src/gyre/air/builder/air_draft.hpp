#pragma once

// builder/ is behind the public AirBuilder, TableBuilder and Expr. A draft is an AIR file that is
// still being written. The builder only writes JSON: the parser then checks that text as it would
// any file, so a built AIR and its saved file are the same AIR.

#include <nlohmann/json.hpp>

#include <functional>
#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "gyre/api/air_builder.hpp"
#include "gyre/api/expr.hpp"
#include "gyre/base/utility.hpp"

namespace gyre::detail {

// The inside of an Expr, and how it becomes an expression's text in the AIR file.

// From loosest to tightest.
enum class Precedence : uint8_t {
  kList,
  kComparison,
  kUnion,
  kMask,
  kShift,
  kSum,
  kProduct,
  kSign,
  kPower,
  kAtom
};

// A node's text is `left`, `symbol` and `right`, in that order. Either operand may be missing.
struct ExprNode : Immovable {
  Precedence precedence = Precedence::kAtom;
  std::string symbol;
  std::shared_ptr<ExprNode> left;
  std::shared_ptr<ExprNode> right;
  // For a name: the table that declares it. For a column: which, and how many rows on.
  std::string table;
  std::string column;
  int64_t offset = 0;

  ~ExprNode();

  static const ExprNode* of(const Expr& expression) { return expression.node_.get(); }

  // `table` is empty for what every table has: integers, `first` and `last`.
  static Expr atom(std::string text, std::string table = {});
  static Expr cell(std::string column, std::string table, int64_t offset = 0);
  static Expr operation(Precedence precedence, const Expr* left, std::string symbol,
                        const Expr* right);
};

// Spells one table's expressions, in time and text linear in their distinct nodes. A part that is
// long and used twice, or that nests too deeply for the AIR file, becomes a let.
class ExprWriter {
 public:
  // `roots` has every expression of the table, once for each use, and must outlive the writer.
  // `new_name` gives a name for each let that the writer adds. Formulas have none, and get no lets.
  ExprWriter(const std::string& table, std::span<const Expr> roots,
             const std::function<std::string()>& new_name);

  // The text of one of the roots.
  std::string text(const Expr& root) const;
  // The names and texts of the lets that those texts need.
  const std::vector<std::pair<std::string, std::string>>& lets() const { return lets_; }

 private:
  struct Usage {
    size_t n_uses = 0;
    // These two measure the node's text, in which a let counts as one node.
    size_t n_nodes = 1;
    size_t nesting = 0;
    std::string let;  // The let's name, if the node became one.
  };

  // Returns the distinct nodes, operands first.
  std::vector<const ExprNode*> count_uses(std::span<const Expr> roots);
  bool needs_brackets(const ExprNode& user, const ExprNode* operand, bool is_right) const;
  std::string spell(const ExprNode* root) const;

  std::unordered_map<const ExprNode*, Usage> usages_;
  std::vector<std::pair<std::string, std::string>> lets_;
};

struct LookupDraft {
  std::string bus;
  std::vector<Expr> values;
  Expr count;
  uint32_t weight = 1;
  std::optional<uint32_t> batch;
  std::string name;
};

// A formula, or the condition of a freedom, and where it goes in the table's JSON.
struct PlacedExpr {
  nlohmann::ordered_json::json_pointer place;
  Expr value;
};

// Declarations go straight into `json`. Expressions wait, since their text depends on what the
// whole table shares.
struct TableDraft {
  std::string name;
  nlohmann::ordered_json json;
  std::map<std::string, Expr> names;
  std::vector<std::pair<std::string, Expr>> lets;
  std::vector<std::pair<std::string, Expr>> constraints;  // With their names.
  std::vector<LookupDraft> lookups;
  std::vector<PlacedExpr> formulas;
  std::vector<PlacedExpr> freedoms;
  std::map<std::string, size_t> may_recur;  // By name, an index into `formulas`.

  Expr declare(const std::string& own, Expr value);
};

struct AirDraft {
  nlohmann::ordered_json json;  // Its tables are kept apart, in `tables`.
  std::vector<std::shared_ptr<TableDraft>> tables;
  std::filesystem::path folder;  // Fixed columns' files are relative to it.
};

}  // namespace gyre::detail
