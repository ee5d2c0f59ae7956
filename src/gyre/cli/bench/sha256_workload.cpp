// examples/sha256, on the longest message that fits the height. Byte i is i modulo 251.

#include "gyre/base/fail.hpp"
#include "gyre/cli/bench/workloads.hpp"
#include "gyre/cli/sha256_example.hpp"

namespace gyre::cli {

Workload sha256_workload(uint32_t log_rows) {
  constexpr size_t kLeastPadding = 9;
  require_range("--log-rows", log_rows, 6, 24);
  io::HostTable message((size_t{1} << log_rows) - kLeastPadding, 1);
  for (uint32_t i = 0; i < message.n_rows(); ++i) message.column(0)[i] = i % 251;
  Workload workload{.air_json = std::string(kSha256AirJson)};
  workload.add_table("message", std::move(message));
  return workload;
}

}  // namespace gyre::cli
