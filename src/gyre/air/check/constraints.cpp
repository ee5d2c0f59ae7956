#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "gyre/air/check/check.hpp"
#include "gyre/air/parse/value.hpp"
#include "gyre/base/text.hpp"

namespace gyre::air {
namespace {

struct Failures {
  size_t count = 0;
  ExecutionRow first_row{UINT32_MAX};

  void add(const Failures& other) {
    count += other.count;
    if (other.first_row.index < first_row.index) first_row = other.first_row;
  }
};

std::vector<Failures> count_failures(const Witness& witness, const TableValues& values) {
  const std::vector<Expression>& constraints = values.table->constraints;
  std::vector<std::vector<Failures>> found;
  for_each_tile(
      witness, values,
      [&](size_t n_workers) { found.assign(n_workers, std::vector<Failures>(constraints.size())); },
      [&](const RowEvaluator& tile, size_t worker) {
        for (size_t k = 0; k < constraints.size(); ++k) {
          const std::span<const uint32_t> results = tile.values_of(constraints[k].root);
          for (size_t i = 0; i < results.size(); ++i) {
            if (results[i] != 0) found[worker][k].add({1, tile.row_at(i)});
          }
        }
      });
  for (size_t worker = 1; worker < found.size(); ++worker) {
    for (size_t k = 0; k < constraints.size(); ++k) found[0][k].add(found[worker][k]);
  }
  return found[0];
}

// An expression's text has only printable characters and white space, or it would not have parsed.
std::string on_one_line(std::string text) {
  constexpr size_t kMostBytes = 400;
  std::ranges::replace_if(
      text, [](char letter) { return static_cast<unsigned char>(letter) < ' '; }, ' ');
  return text.size() <= kMostBytes ? text : text.substr(0, kMostBytes) + " ...";
}

// Every name in the expression, and then in the lets that it uses.
std::string named_values(Field field, const Table& table, const Expression& constraint,
                         const RowEvaluator& evaluator, size_t lane) {
  constexpr size_t kMostNames = 64;
  std::vector<std::string> entries;
  std::set<std::string> seen;
  std::vector<const Expression*> expressions{&constraint};
  for (size_t i = 0; i < expressions.size(); ++i) {
    const Expression& expression = *expressions[i];
    for (NodeId id = expression.begin; id <= expression.root; ++id) {
      const Node& node = table.nodes[id];
      if (node.op == Op::kInteger || node.op >= Op::kAdd) continue;
      const std::string name =
          on_one_line(expression.text.substr(node.text_begin, node.text_end - node.text_begin));
      if (!seen.insert(name).second) continue;
      if (entries.size() == kMostNames) return fmt::format("{}, ...", fmt::join(entries, ", "));
      entries.push_back(fmt::format("{} = {}", name, show(field, evaluator.values_of(id)[lane])));
      if (node.op == Op::kLet && table.lets[node.index].offset == 0) {
        expressions.push_back(&table.lets[node.index].expression);
      }
    }
  }
  return fmt::format("{}", fmt::join(entries, ", "));
}

std::string describe(const Witness& witness, const TableValues& values, size_t index,
                     const Failures& failures) {
  const Table& table = *values.table;
  const Expression& constraint = table.constraints[index];
  std::string place = fmt::format("table {}, {} fails on {} of {} rows, first on row {}:\n  {}",
                                  quote(table.name), constraint_role(index, constraint.name),
                                  failures.count, size_t{1} << values.log_rows,
                                  failures.first_row.index, on_one_line(constraint.text));
  if (witness.is_secret) return place;
  RowEvaluator evaluator(witness, values);
  const size_t lane = evaluator.evaluate_around(failures.first_row);
  const std::string names = named_values(witness.field, table, constraint, evaluator, lane);
  return fmt::format("{} = {}{}", place,
                     show(witness.field, evaluator.values_of(constraint.root)[lane]),
                     names.empty() ? "" : "\n  where " + names);
}

}  // namespace

std::vector<std::string> failing_constraints(const Witness& witness) {
  std::vector<std::string> findings;
  size_t n_more = 0;
  for (const TableValues& values : witness.tables) {
    if (values.table->constraints.empty()) continue;
    const std::vector<Failures> failures = count_failures(witness, values);
    for (size_t k = 0; k < failures.size(); ++k) {
      if (failures[k].count == 0) continue;
      if (findings.size() < kMostFindings) {
        findings.push_back(describe(witness, values, k, failures[k]));
      } else {
        ++n_more;
      }
    }
  }
  if (n_more > 0) findings.push_back(fmt::format("{} more constraints fail", n_more));
  return findings;
}

}  // namespace gyre::air
