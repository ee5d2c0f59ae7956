#include "gyre/circle/settings.hpp"

#include <algorithm>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/math/circle.hpp"
#include "gyre/math/hash.hpp"

namespace gyre::circle {

void Settings::validate() const {
  require_range("the hash's number", static_cast<uint32_t>(hash), 0, kHashes.size() - 1);
  require_range("the number of grinding bits", pow_bits, 0, 32);
  if (n_queries != kEnoughQueries) require_number_of_queries();
  require_range("the log blowup", log_blowup, 1, 16);
  require_range("the fold step", fold_step, 1, kMaxLogDomainSize - 1);
  require_range("the log last layer", log_last_layer, 0, 10);
  if (log_lifting) require_range("the log lifting size", *log_lifting, 2, kMaxLogDomainSize);
}

void Settings::require_number_of_queries() const {
  require_range("the number of queries", n_queries, 1, kMaxQueries);
}

std::string_view hash_name(Hash hash) { return traits_of(hash).name; }

Hash hash_named(std::string_view name) {
  for (size_t i = 0; i < kHashes.size(); ++i) {
    if (kHashes[i].name == name) return static_cast<Hash>(i);
  }
  fail_input("there is no hash {}: choose {}", quote(name), hash_names());
}

}  // namespace gyre::circle
