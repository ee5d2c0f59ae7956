#include "gyre/jobs/files/receipt.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "gyre/base/bytes.hpp"
#include "gyre/io/file.hpp"
#include "gyre/jobs/files/outputs.hpp"
#include "gyre/math/hash.hpp"
#include "gyre/protocol/choice.hpp"

namespace gyre::jobs {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostReceiptBytes = 256;

// Blake2s would take several times as long as reading the traces.
std::string checksum(const void* data, size_t n_bytes) {
  const XXH128_hash_t hash = XXH3_128bits(data, n_bytes);
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string checksum(std::string_view bytes) { return checksum(bytes.data(), bytes.size()); }

// A table from a file has no gaps.
std::string table_checksum(const uint32_t* values, size_t n_rows, size_t n_columns) {
  return checksum(values, sizeof(uint32_t) * n_rows * n_columns);
}

// Stored receipts fix these bytes, which hold the settings of both protocols whatever the job's is.
void write_settings(ByteWriter& out, const ProveOptions& options) {
  const swirl::Settings& swirl = options.swirl;
  out.string(options.key ? options.key->bytes() : "");
  if (options.key) return;
  // The format has no word for a number that is left to the prover: see `finished_proof`.
  circle::Settings circle = options.circle;
  if (circle.n_queries == circle::kEnoughQueries) circle.n_queries = circle::Settings{}.n_queries;
  out.string(circle::proof_system().flags_text({.circle = circle}));
  out.string(swirl::preset_name(swirl.preset));
  out.string(swirl.log_stacked_height ? std::to_string(*swirl.log_stacked_height) : "");
  out.string(swirl.params ? swirl::params_json(*swirl.params) : "");
}

}  // namespace

std::string checksum_of(const Air& air) {
  const detail::AirState& state = state_of(air);
  ByteWriter out;
  out.string(to_hex(state.digest));
  out.string(protocol_name(air.protocol()));
  for (uint32_t group = 0; group < state.definition.fixed_groups.size(); ++group) {
    try {
      const io::HostTable& table = state.fixed_group(group);
      out.string(table_checksum(table.data(), table.n_rows(), table.n_columns()));
    } catch (const Error&) {
      out.string("");  // An absent table does not need it, and otherwise the proof says why.
    }
  }
  return checksum(out.bytes());
}

Receipt::Receipt(const fs::path& output, const std::string& air_checksum, const Traces& traces,
                 const ProveOptions& options)
    : output_(output), path_(output.parent_path() / ".gyre-receipts" / output.filename()) {
  ByteWriter out;
  out.string(air_checksum);
  out.list(traces.tables, [&](const auto& table) {
    const TraceView& view = table.second.view;
    out.string(table.first);
    out.string(table_checksum(view.data, view.n_rows, view.n_columns));
  });
  out.list(traces.public_values, [&](const auto& value) {
    out.string(value.first);
    out.u32(value.second);
  });
  write_settings(out, options);
  if (!options.key && options.circle.n_queries != circle::kEnoughQueries) {
    n_queries_ = options.circle.n_queries;
  }
  inputs_checksum_ = checksum(out.bytes());
}

std::string Receipt::text_for(const std::string& proof_bytes) const {
  return fmt::format("inputs {}\nproof {}\n", inputs_checksum_, checksum(proof_bytes));
}

std::optional<Proof> Receipt::finished_proof() const {
  std::error_code absent;
  if (!fs::is_regular_file(output_, absent) || !fs::is_regular_file(path_, absent)) {
    return std::nullopt;
  }
  try {
    Proof proof = Proof::load(output_);
    const bool is_receipted = io::read_file(path_, kMostReceiptBytes) == text_for(proof.bytes());
    // A job that asks for the standard number of queries has the checksum of one that asks for
    // none.
    const bool has_queries = !n_queries_ || proof.statement().circle.n_queries == *n_queries_;
    if (is_receipted && has_queries) return proof;
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // One of them is damaged, and both are made again.
  }
}

void Receipt::write(const Proof& proof) const {
  std::error_code ignored;
  if (fs::is_other(output_, ignored)) return;  // A pipe or a device keeps no proof.
  fs::create_directory(path_.parent_path(), ignored);
  write_output(path_, text_for(proof.bytes()));
}

}  // namespace gyre::jobs
