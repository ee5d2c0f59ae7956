#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gyre/air/protocol.hpp"
#include "gyre/api/handle.hpp"

namespace gyre {

struct AirOptions {
  // Overrides the file's.
  std::optional<Protocol> protocol;
  // Fixed columns that are given here and not read from disk: by file name, then by column name.
  std::map<std::string, std::map<std::string, std::vector<uint32_t>>> fixed_files;
};

// A checked AIR: see docs/reference/air.md. It never changes, and threads may share it. Fixed
// columns' files are read when first needed, which for a verifier with a key is never.
class GYRE_API Air : public detail::Handle<const detail::AirState> {
 public:
  using Handle::Handle;

  static Air load(const std::filesystem::path& path, const AirOptions& options = {});
  // Fixed columns' files are relative to the present working directory.
  static Air parse(std::string_view json, const AirOptions& options = {});

  Protocol protocol() const;
};

}  // namespace gyre
