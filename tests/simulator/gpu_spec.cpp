#include "tests/simulator/gpu_spec.hpp"

#include <charconv>
#include <map>

#include "tests/simulator/checks.hpp"

namespace gyre::simulator {
namespace {

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    parts.push_back(text.substr(0, end));
  }
  return parts;
}

template <class Number>
void read(std::string_view text, Number& number) {
  const char* end = text.data() + text.size();
  const std::from_chars_result result = std::from_chars(text.data(), end, number);
  if (result.ec != std::errc{} || result.ptr != end) fault("'{}' is not a number", text);
}

void read(std::string_view text, std::string& copy) { copy = text; }

void read(std::string_view text, GpuSpec::Fault& kind) {
  using enum GpuSpec::Fault;
  const std::map<std::string_view, GpuSpec::Fault> kinds{{"start", kStart},   {"error", kError},
                                                         {"sticky", kSticky}, {"skip", kSkip},
                                                         {"kill", kKill},     {"stop", kStop}};
  if (!kinds.contains(text)) fault("'{}' is no kind of fault", text);
  kind = kinds.at(text);
}

void read_member(std::string_view text, GpuSpec& spec) {
  const auto is = [&](std::string_view prefix, auto& member) {
    if (text.starts_with(prefix)) read(text.substr(prefix.size()), member);
    return text.starts_with(prefix);
  };
  const bool is_known =
      text.empty() || is("name=", spec.name) || is("speed=", spec.speed) ||
      is("memory=", spec.memory) || is("island=", spec.island) ||
      is("launch_ms=", spec.launch_ms) || is("copy_ms=", spec.copy_ms) ||
      is("fault=", spec.fault) || is("after=", spec.after) || is("once=", spec.once) ||
      is("corrupts=", spec.corrupts) || is("page_cache=", spec.page_cache) ||
      is("has_memory_pools=", spec.has_memory_pools) || is("is_confined=", spec.is_confined) ||
      is("compile_error=", spec.compile_error);
  if (!is_known) fault("'{}' says nothing of a GPU", text);
}

}  // namespace

std::vector<GpuSpec> parse_gpu_specs(std::string_view text) {
  std::vector<GpuSpec> specs;
  for (const std::string_view gpu : split(text, ';')) {
    specs.emplace_back();
    for (const std::string_view member : split(gpu, ',')) read_member(member, specs.back());
  }
  return specs;
}

}  // namespace gyre::simulator
