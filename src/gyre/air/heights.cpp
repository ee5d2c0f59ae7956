#include "gyre/air/heights.hpp"

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"

namespace gyre::air {

void require_allowed_height(const Table& table, std::optional<uint32_t> log_rows) {
  if (!log_rows) {
    if (!table.optional)
      fail_input("table {} is missing, and it is not optional", quote(table.name));
    return;
  }
  if (table.log_rows && log_rows != table.log_rows) {
    fail_input("table {} has {} rows, but the AIR says {}", quote(table.name), n_rows_of(log_rows),
               n_rows_of(table.log_rows));
  }
  if (table.log_max_rows && log_rows > table.log_max_rows) {
    fail_input("table {} has {} rows, but the AIR allows at most {}", quote(table.name),
               n_rows_of(log_rows), n_rows_of(table.log_max_rows));
  }
}

void require_fixed_height(const Table& table, uint32_t log_rows, const FixedGroup& group,
                          size_t n_fixed_rows) {
  if (n_fixed_rows != n_rows_of(log_rows)) {
    fail_input("table {} has {} rows, but its fixed columns in {} have {}", quote(table.name),
               n_rows_of(log_rows), quote(group.file), n_fixed_rows);
  }
}

}  // namespace gyre::air
