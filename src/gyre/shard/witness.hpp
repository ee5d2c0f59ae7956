#pragma once

// Writing a witness's tables on the ranks. Each rank computes its own rows of a table. It has every
// array whole, so what the ranks count and write is added up before a table reads it.

#include <functional>
#include <memory>

#include "gyre/shard/table.hpp"
#include "gyre/witness/program.hpp"

namespace gyre::shard {

// An array takes memory for this many records, so a plan serves every witness that agrees in them.
size_t capacity_of(const witness::Array& array);

// An array is on the device from the first table that uses it to the last.
class WitnessWriter {
 public:
  // The witness is well formed, and outlives the writer.
  WitnessWriter(Rank& rank, const witness::Witness& witness);

  struct Written {
    Table values;
    // Writes the same values again, without counting or writing. It keeps the arrays that it reads.
    std::function<Table(Rank&)> again;
  };

  // Call it for each table, in order.
  Written write(size_t table);

  // Waits for the tables so far. Throws kInvalidInput, on every rank, if a row of them faulted.
  void require_no_fault();

 private:
  struct DeviceArray;

  std::shared_ptr<DeviceArray> bring(uint32_t index, bool is_read);

  Rank& rank_;
  const witness::Witness& witness_;
  std::vector<std::shared_ptr<DeviceArray>> arrays_;
  std::vector<size_t> last_users_;
  Buffer<uint64_t> fault_;
};

}  // namespace gyre::shard
