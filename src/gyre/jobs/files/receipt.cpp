#include "gyre/jobs/files/receipt.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <fstream>
#include <vector>

#include "gyre/base/fail.hpp"
#include "gyre/io/file.hpp"
#include "gyre/jobs/files/outputs.hpp"

namespace gyre::jobs {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostReceiptBytes = size_t{64} << 20;

std::string text_of(XXH128_hash_t hash) {
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string inputs_line(const std::string& sum) { return fmt::format("inputs {}\n", sum); }
std::string output_line(const std::string& sum) { return fmt::format("proof {}\n", sum); }

}  // namespace

// Blake2s would take several times as long as reading the traces.
std::string checksum(std::string_view bytes) {
  return text_of(XXH3_128bits(bytes.data(), bytes.size()));
}

std::optional<std::string> checksum_of_file(const fs::path& path) {
  std::error_code absent;
  if (!fs::is_regular_file(path, absent)) return std::nullopt;
  std::ifstream file(path, std::ios::binary);
  std::vector<char> block(size_t{1} << 16);
  XXH3_state_t state{};
  XXH3_128bits_reset(&state);
  while (file) {
    file.read(block.data(), std::ssize(block));
    XXH3_128bits_update(&state, block.data(), file.gcount());
  }
  return file.eof() ? std::optional(text_of(XXH3_128bits_digest(&state))) : std::nullopt;
}

Receipt::Receipt(const fs::path& output)
    : output_(output), path_(output.parent_path() / ".gyre-receipts" / output.filename()) {}

std::optional<std::pair<std::string, std::string>> Receipt::read() const {
  std::error_code absent;
  if (!fs::is_regular_file(path_, absent)) return std::nullopt;
  const std::optional<std::string> sum = checksum_of_file(output_);
  if (!sum) return std::nullopt;
  try {
    const std::string text = io::read_file(path_, kMostReceiptBytes);
    const std::string line = output_line(*sum);
    const size_t place = text.find(line);
    if (place == std::string::npos) return std::nullopt;
    return std::pair(text.substr(0, place), text.substr(place + line.size()));
  } catch (const Error&) {
    return std::nullopt;  // It is damaged, and the output is made again.
  }
}

bool Receipt::matches_output() const { return read().has_value(); }

std::optional<std::string> Receipt::remark_if_from(const std::string& inputs_checksum) const {
  const auto parts = read();
  if (!parts || parts->first != inputs_line(inputs_checksum)) return std::nullopt;
  return parts->second;
}

std::optional<std::string> Receipt::write(const std::string& inputs_checksum,
                                          std::string_view contents,
                                          std::string_view remark) const {
  std::error_code ignored;
  if (fs::is_other(output_, ignored)) return std::nullopt;  // A pipe or a device keeps nothing.
  fs::create_directory(path_.parent_path(), ignored);
  try {
    write_output(path_, fmt::format("{}{}{}", inputs_line(inputs_checksum),
                                    output_line(checksum(contents)), remark));
    return std::nullopt;
  } catch (const Error& error) {
    return fmt::format("another run will prove {} again: {}", io::display(output_), error.what());
  }
}

}  // namespace gyre::jobs
