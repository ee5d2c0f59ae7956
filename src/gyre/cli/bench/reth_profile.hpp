#pragma once

// The profile of an Ethereum block: on each line, the shapes of one segment's tables.

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace gyre::cli {

inline constexpr uint32_t kRethLogRows = 22;
inline constexpr uint32_t kRethMaxTupleLength = 127;

struct TableShape {
  struct Lookup {
    uint32_t tuple_length = 0;
    uint32_t weight = 0;
  };

  uint32_t log_rows = 0;
  uint32_t n_columns = 0;  // More than any tuple's length.
  uint32_t n_constraints = 0;
  uint32_t degree = 0;
  uint32_t n_buses = 0;
  std::vector<Lookup> lookups;
};

using Segment = std::vector<TableShape>;

class RethProfile {
 public:
  explicit RethProfile(const std::filesystem::path& path);

  size_t n_segments() const { return lines_.size(); }
  // Every table shrinks by the factor that takes 2^22 rows to 2^`log_rows`, down to 2 rows.
  Segment segment(size_t index, uint32_t log_rows) const;

 private:
  std::string origin_;
  std::vector<std::string> lines_;
};

}  // namespace gyre::cli
