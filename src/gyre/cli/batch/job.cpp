#include "gyre/cli/batch/job.hpp"

#include <algorithm>
#include <limits>

#include "gyre/air/limits.hpp"
#include "gyre/air/parse/value.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/io/file.hpp"

namespace gyre::cli {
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

SettingsFlags read_settings(const air::Value& settings, const fs::path& folder) {
  settings.allow_keys({"hash", "pow_bits", "queries", "log_blowup", "fold_step", "log_last_layer",
                       "log_lifting", "preset", "log_stack", "params"});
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
  return flags;
}

void require_sound_id(const io::Json& id, const air::Value& place) {
  const bool is_integer = id.as_unsigned() && std::ranges::all_of(id.text, is_digit);
  if (id.kind != Kind::kString && !is_integer) {
    place.fail(fmt::format("'id' must be a string or a whole number, not {}", id.describe()));
  }
  if (id.text.size() > air::kMaxNameBytes) {
    place.fail(fmt::format("'id' is longer than the limit of {} bytes", air::kMaxNameBytes));
  }
}

}  // namespace

std::string jobs_origin(const Arguments& batch) {
  return batch.jobs == "-" ? "standard input" : io::display(batch.jobs);
}

io::Json parse_job_line(const Arguments& batch, const JobLine& line) {
  const std::string origin = jobs_origin(batch);
  const air::Place place{.origin = origin, .line = line.number};
  if (line.text.size() > kMostJobBytes) {
    place.fail(fmt::format("it is longer than the limit of {} bytes", kMostJobBytes));
  }
  // The JSON reader would take it for UTF-16.
  if (line.text.find('\0') != std::string::npos) place.fail("a zero byte; expected UTF-8 text");
  constexpr std::string_view kAdvice = "each job is one JSON object, on a line of its own";
  io::Json job;
  try {
    job = io::parse_json(line.text, origin, line.number);
  } catch (const Error& error) {
    fail_input("{} ({})", error.what(), kAdvice);
  }
  if (job.kind != Kind::kObject)
    place.fail(fmt::format("this is {}, but {}", job.describe(), kAdvice));
  return job;
}

Arguments read_job(const Arguments& batch, const io::Json& job) {
  const std::string origin = jobs_origin(batch);
  const fs::path folder = fs::path(batch.jobs).parent_path();
  const io::Json given = without_nulls(copy_of(job));
  const air::Value value(given, origin);
  value.allow_keys({"air", "traces", "out", "id", "key", "protocol", "settings"});
  Arguments prove{.air = path_of(value.require("air"), folder),
                  .traces = path_of(value.require("traces"), folder),
                  .output = path_of(value.require("out"), folder),
                  .key = batch.key,
                  .protocol = batch.protocol};
  if (const io::Json* id = given.find("id")) require_sound_id(*id, value);
  if (const auto key = value.find("key")) prove.key = path_of(*key, folder);
  if (const auto protocol = value.find("protocol")) prove.protocol = protocol->string();
  if (const io::Json* settings = given.find("settings")) {
    prove.settings =
        read_settings({with_underscores(without_nulls(copy_of(*settings)), value), origin}, folder);
  }
  return prove;
}

SettingsFlags job_settings(const Arguments& batch, const Arguments& job, Protocol protocol) {
  SettingsFlags flags = job.settings;
  if (job.key != batch.key) return flags;  // Its own key has all its settings.
  const auto inherit = [&](auto... members) {
    ((flags.*members = flags.*members ? flags.*members : batch.settings.*members), ...);
  };
  using Flags = SettingsFlags;
  if (protocol == Protocol::kCircle) {
    inherit(&Flags::hash, &Flags::pow_bits, &Flags::n_queries, &Flags::log_blowup,
            &Flags::fold_step, &Flags::log_last_layer, &Flags::log_lifting);
  } else if (!flags.params) {
    if (!flags.preset && !flags.log_stack) inherit(&Flags::params);
    inherit(&Flags::preset, &Flags::log_stack);
  }
  return flags;
}

}  // namespace gyre::cli
