#pragma once

#include <filesystem>

#include "gyre/python/arrays.hpp"

namespace gyre::python {

// What one call is given.
class Job {
 public:
  // Arrays by the name of their table or input, or a folder of traces.
  using Source = std::variant<std::map<std::string, TableArrays>, std::filesystem::path>;

  Job(Air air, Source source, const std::string& public_json, const std::string& settings_json,
      const std::optional<Key>& key);

  const Air& air() const { return air_; }
  const ProveOptions& options() const { return options_; }

  // Each of these keeps the arrays that it borrows alive.
  // Arrays on this device stay there, unless the host has to complete the traces from them.
  Traces traces_for(const SharedDevice& device) const;
  Traces host_traces() const;
  // Column-major.
  Traces copied_traces() const;

 private:
  Traces traces(const std::function<bool(const Array&)>& may_borrow,
                bool checks_values = true) const;

  Air air_;
  Source source_;
  PublicValues public_values_;
  ProveOptions options_;
};

PublicValues public_values_of(const Air& air, const std::string& json);

}  // namespace gyre::python
