// Reads a job from its line: see docs/reference/json.md.

#include <algorithm>
#include <limits>

#include <fmt/core.h>

#include "gyre/air/parse/value.hpp"
#include "gyre/base/text.hpp"
#include "gyre/jobs/air/air_job.hpp"

namespace gyre::jobs {
namespace {

namespace fs = std::filesystem;

using Kind = io::Json::Kind;

std::string path_of(const air::Value& value, const fs::path& folder) {
  const std::string& path = value.string();
  if (path.empty() || path.find('\0') != std::string::npos) {
    value.fail(fmt::format("{} must be a path, not {}", quote(value.key()), quote(path)));
  }
  return folder / path;
}

// NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth.
io::Json copy_of(const io::Json& json) {
  io::Json copy{json.kind, json.line, json.key, json.text};
  copy.items.reserve(json.items.size());
  for (const io::Json& item : json.items) copy.items.push_back(copy_of(item));
  return copy;
}

// A program that writes jobs often writes null for what it leaves out.
io::Json without_nulls(io::Json object) {
  if (object.kind == Kind::kObject) {
    std::erase_if(object.items, [](const io::Json& member) { return member.kind == Kind::kNull; });
  }
  return object;
}

// Settings may be spelt as the flags are, or as results print them.
io::Json with_underscores(io::Json settings, const air::Value& place) {
  for (io::Json& member : settings.items) {
    std::ranges::replace(member.key, '-', '_');
    if (settings.kind == Kind::kObject && settings.find(member.key) != &member) {
      place.fail(fmt::format("the setting {} is repeated", quote(member.key)));
    }
  }
  return settings;
}

}  // namespace

SettingsFlags read_settings(const io::Json& given, std::string_view origin,
                            const fs::path& folder) {
  const io::Json respelt = with_underscores(without_nulls(copy_of(given)), {given, origin});
  const air::Value settings(respelt, origin);
  settings.allow_keys({"hash", "pow_bits", "queries", "log_blowup", "fold_step", "log_last_layer",
                       "log_lifting", "preset", "log_stack", "params", "reveal"});
  const auto number = [&](std::string_view key) -> std::optional<uint32_t> {
    const std::optional<air::Value> value = settings.find(key);
    if (!value) return std::nullopt;
    return static_cast<uint32_t>(value->integer(std::numeric_limits<uint32_t>::max()));
  };
  SettingsFlags flags{.pow_bits = number("pow_bits"),
                      .n_queries = number("queries"),
                      .log_blowup = number("log_blowup"),
                      .fold_step = number("fold_step"),
                      .log_last_layer = number("log_last_layer"),
                      .log_lifting = number("log_lifting"),
                      .log_stack = number("log_stack")};
  if (const auto hash = settings.find("hash")) flags.hash = hash->string();
  if (const auto preset = settings.find("preset")) flags.preset = preset->string();
  if (const auto params = settings.find("params")) flags.params = path_of(*params, folder);
  if (const auto reveal = settings.find("reveal")) flags.reveal = reveal->boolean();
  return flags;
}

AirJob read_air_job(const JobFile& file, const JobLine& line, const AirJob& defaults) {
  const std::string name = file.origin();
  const fs::path folder = file.folder();
  const io::Json given = without_nulls(file.parse(line));
  const air::Value value(given, name);
  value.allow_keys({"air", "traces", "out", "id", "key", "protocol", "settings"});
  AirJob job{.key = defaults.key, .protocol = defaults.protocol};
  job.air = path_of(value.require("air"), folder);
  job.traces = path_of(value.require("traces"), folder);
  job.output = path_of(value.require("out"), folder);
  if (const auto key = value.find("key")) job.key = path_of(*key, folder);
  if (const auto protocol = value.find("protocol")) job.protocol = protocol->string();
  if (const io::Json* settings = given.find("settings")) {
    job.settings = read_settings(*settings, name, folder);
  }
  // A key of the job's own has all its settings.
  if (job.key == defaults.key) job.default_settings = defaults.settings;
  job.default_settings.reveal = defaults.settings.reveal;
  return job;
}

Json line_of(const AirJob& job, const SettingsFlags& flags) {
  const auto put = [](Json& object, const char* key, const auto& value) {
    if (value) object[key] = *value;
  };
  const auto put_path = [](Json& object, const char* key, const std::optional<std::string>& path) {
    if (path) object[key] = fs::absolute(*path).string();
  };
  Json line;
  put_path(line, "air", job.air);
  put_path(line, "traces", job.traces);
  put_path(line, "out", job.output);
  put_path(line, "key", job.key);
  put(line, "protocol", job.protocol);
  Json& settings = line["settings"] = Json::object();
  put(settings, "hash", flags.hash);
  put(settings, "pow_bits", flags.pow_bits);
  put(settings, "queries", flags.n_queries);
  put(settings, "log_blowup", flags.log_blowup);
  put(settings, "fold_step", flags.fold_step);
  put(settings, "log_last_layer", flags.log_last_layer);
  put(settings, "log_lifting", flags.log_lifting);
  put(settings, "preset", flags.preset);
  put(settings, "log_stack", flags.log_stack);
  put_path(settings, "params", flags.params);
  put(settings, "reveal", flags.reveal);
  return line;
}

}  // namespace gyre::jobs
