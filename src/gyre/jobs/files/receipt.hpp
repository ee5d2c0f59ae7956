#pragma once

// A proof does not show which traces it came from. So a batch leaves a receipt for each, with a
// checksum of the inputs and one of the proof that was verified. They guard against accidents only.

#include <filesystem>
#include <optional>
#include <string>

#include "gyre/gyre.hpp"

namespace gyre::jobs {

// Of the definition, the protocol and the fixed columns, which it reads.
std::string checksum_of(const Air& air);

class Receipt {
 public:
  Receipt(const std::filesystem::path& output, const std::string& air_checksum,
          const Traces& traces, const ProveOptions& options);

  // The output, if it is the proof of these inputs.
  std::optional<Proof> finished_proof() const;
  // Call it before the proof is written, so that no kill leaves a proof without its receipt.
  void write(const Proof& proof) const;

 private:
  std::string text_for(const std::string& proof_bytes) const;

  std::filesystem::path output_;
  std::filesystem::path path_;
  std::string inputs_checksum_;
  std::optional<uint32_t> n_queries_;  // If the job gives Circle's number of queries.
};

}  // namespace gyre::jobs
