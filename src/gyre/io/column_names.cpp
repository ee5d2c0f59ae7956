#include "gyre/io/column_names.hpp"

#include <algorithm>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"

namespace gyre::io {
namespace {

std::string fold(std::string_view name) {
  std::string folded = lower_case(name);
  std::ranges::replace(folded, ' ', '_');
  return folded;
}

}  // namespace

ColumnNames::ColumnNames(const TableSchema& schema) : schema_(schema) {
  for (uint32_t i = 0; i < schema.columns.size(); ++i) {
    exact_.emplace(schema.columns[i], i);
    const auto [entry, is_new] = loose_.emplace(fold(schema.columns[i]), i);
    if (!is_new) entry->second = std::nullopt;
  }
}

std::optional<uint32_t> ColumnNames::find(std::string_view name) const {
  if (const auto exact = exact_.find(name); exact != exact_.end()) return exact->second;
  const auto loose = loose_.find(fold(name));
  return loose == loose_.end() ? std::nullopt : loose->second;
}

std::vector<std::optional<uint32_t>> ColumnNames::match(std::span<const std::string_view> names,
                                                        std::string_view place,
                                                        std::string_view holder) const {
  std::vector<std::optional<uint32_t>> columns(names.size());
  std::vector<std::optional<size_t>> name_of_column(schema_.columns.size());
  const auto assign = [&](size_t i) {
    const std::optional<uint32_t> column = find(names[i]);
    if (!column) {
      if (schema_.allow_other_columns) return;
      const std::string suggestion = suggest(names[i], schema_.columns);
      fail_input("{}, column {}: unknown column {}{}", place, i + 1, quote(names[i]),
                 suggestion.empty() ? "; expected " + listed() : suggestion);
    }
    if (const std::optional<size_t> earlier = name_of_column[*column]) {
      const bool yields = !exact_.contains(names[i]) && exact_.contains(names[*earlier]);
      if (schema_.allow_other_columns && yields) return;
      fail_input("{}, column {}: {} is a duplicate of column {}", place, i + 1, quote(names[i]),
                 *earlier + 1);
    }
    name_of_column[*column] = i;
    columns[i] = column;
  };
  // Exact names go first, so that in a shared file `A` is not taken for `a` beside it.
  for (const bool is_exact : {true, false}) {
    for (size_t i = 0; i < names.size(); ++i) {
      if (!names[i].empty() && exact_.contains(names[i]) == is_exact) assign(i);
    }
  }

  for (size_t column = 0; column < name_of_column.size(); ++column) {
    if (name_of_column[column]) continue;
    std::vector<std::string> others;
    for (size_t i = 0; i < names.size(); ++i) {
      if (!columns[i]) others.emplace_back(names[i]);
    }
    const std::string& name = schema_.columns[column];
    fail_input("{}: {} lacks the column {}{}", place, holder, quote(name), suggest(name, others));
  }
  return columns;
}

std::string ColumnNames::listed() const {
  constexpr size_t kMaxShown = 8;
  std::string names;
  for (size_t i = 0; i < std::min(schema_.columns.size(), kMaxShown); ++i) {
    names += (i == 0 ? "" : ", ") + quote(schema_.columns[i]);
  }
  return schema_.columns.size() > kMaxShown ? names + ", ..." : names;
}

}  // namespace gyre::io
