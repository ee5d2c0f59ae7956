#include "tests/simulator/host_compiler.hpp"

#include <cstdlib>

#include "gyre/io/file.hpp"
#include "tests/simulator/temporary_folder.hpp"

namespace gyre::simulator {
namespace {

constexpr const char* kCommand = "c++ -std=c++20 -O0 -fPIC -shared -nostdlib -Isrc";
constexpr size_t kMostImageBytes = size_t{64} << 20;

}  // namespace

std::string HostCompiler::identity() const { return kCommand; }

std::string HostCompiler::compile(const std::string& source) const {
  const TemporaryFolder folder;
  const std::string input = folder.path() / "piece.cpp";
  const std::string output = folder.path() / "piece.so";
  io::write_file(input, source);
  const std::string command = fmt::format("{} '{}' -o '{}'", kCommand, input, output);
  // NOLINTNEXTLINE(bugprone-command-processor): the command is the constant above, and our paths.
  if (std::system(command.c_str()) != 0) fail(ErrorCode::kDevice, "this failed: {}", command);
  return io::read_file(output, kMostImageBytes);
}

}  // namespace gyre::simulator
