#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace gyre::air {

// Finds the name that a text was meant to be, in a time that does not grow with the number of
// names. Case and punctuation are ignored.
class NearNames {
 public:
  explicit NearNames(const std::vector<std::string>& names);

  // Each gives an index into the names.
  std::optional<size_t> find_equal(std::string_view text) const;
  // Some neighbouring words of the text are the name: `cpu_trace`, `Copy of cpu`.
  std::optional<size_t> find_within(std::string_view text) const;
  // The text is a slip or two away from the name: `hsah`.
  std::optional<size_t> find_misspelt(std::string_view text) const;

 private:
  std::vector<std::string> names_;  // Their letters and digits, in lower case.
  std::unordered_map<std::string, size_t> indices_;
  // Sorted. The hash of each name with a few letters deleted, in every way, and the name's index.
  std::vector<std::pair<size_t, size_t>> shortened_;
};

}  // namespace gyre::air
