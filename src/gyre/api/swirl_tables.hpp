#pragma once

// SWIRL's lower level works from a key alone, on tables that are cut into parts as OpenVM's are.

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gyre/api/check.hpp"
#include "gyre/api/prover.hpp"

namespace gyre::detail {
struct CommitmentState;
}  // namespace gyre::detail

namespace gyre::swirl {

// Stacked traces with their codeword and tree, which stay on the device.
class GYRE_API Commitment : public detail::Handle<const detail::CommitmentState> {
 public:
  using Handle::Handle;

  gyre::Digest root() const;
};

// A preprocessed or cached trace.
struct Part {
  TraceView trace;
  // To this trace alone, which is then read only to explain a failure. Otherwise each proof commits
  // to it anew.
  std::optional<Commitment> commitment;
};

// One of a key's AIRs.
struct TableParts {
  std::string name;                 // For messages and files. It may be empty.
  std::optional<TraceView> common;  // Empty if the table is absent.
  // The preprocessed trace if there is one, then the cached ones. Of an absent table only
  // `save_tables` reads any: it needs the preprocessed one.
  std::vector<Part> parts;
  std::vector<uint32_t> public_values;
};

// Both take one entry for each of the key's tables, with traces in host memory.
GYRE_API CheckReport check_tables(const gyre::Key& key, std::span<const TableParts> tables);
// Makes a new folder for `gyre prove FOLDER/air.json FOLDER/traces --key FOLDER/key.bin`.
GYRE_API void save_tables(const gyre::Key& key, std::span<const TableParts> tables,
                          const std::filesystem::path& folder);

}  // namespace gyre::swirl
