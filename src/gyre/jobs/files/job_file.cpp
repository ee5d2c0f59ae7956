#include "gyre/jobs/files/job_file.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <limits>

#include "gyre/air/definition.hpp"
#include "gyre/air/parse/value.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/io/byte_source.hpp"
#include "gyre/io/file.hpp"
#include "gyre/io/text_file.hpp"

namespace gyre::jobs {
namespace {

namespace fs = std::filesystem;

using Kind = io::Json::Kind;

constexpr size_t kMostJobBytes = size_t{64} << 10;
constexpr size_t kMostJobFileBytes = size_t{64} << 20;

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

std::string JobFile::origin() const { return is_stream() ? "standard input" : io::display(path); }

io::Json JobFile::parse(const JobLine& line) const {
  const std::string name = origin();
  const air::Place place{.origin = name, .line = line.number};
  if (line.text.size() > kMostJobBytes) {
    place.fail(fmt::format("it is longer than the limit of {} bytes", kMostJobBytes));
  }
  // The JSON reader would blame the encoding of a whole file.
  if (line.text.find('\0') != std::string::npos) place.fail("a zero byte; expected UTF-8 text");
  constexpr std::string_view kAdvice = "each job is one JSON object, on a line of its own";
  io::Json job;
  try {
    job = io::parse_json(line.text, name, line.number);
  } catch (const Error& error) {
    fail_input("{} ({})", error.what(), kAdvice);
  }
  if (job.kind != Kind::kObject)
    place.fail(fmt::format("this is {}, but {}", job.describe(), kAdvice));
  return job;
}

FileJob JobFile::job_of(const io::Json& line) const {
  const std::string name = origin();
  const fs::path folder = fs::path(path).parent_path();
  const io::Json given = without_nulls(copy_of(line));
  const air::Value value(given, name);
  value.allow_keys({"air", "traces", "out", "id", "key", "protocol", "settings"});
  FileJob job{.key = defaults.key, .protocol = defaults.protocol};
  job.air = path_of(value.require("air"), folder);
  job.traces = path_of(value.require("traces"), folder);
  job.output = path_of(value.require("out"), folder);
  if (const io::Json* id = given.find("id")) require_sound_id(*id, value);
  if (const auto key = value.find("key")) job.key = path_of(*key, folder);
  if (const auto protocol = value.find("protocol")) job.protocol = protocol->string();
  if (const io::Json* settings = given.find("settings")) {
    job.settings =
        read_settings({with_underscores(without_nulls(copy_of(*settings)), value), name}, folder);
  }
  // A key of the job's own has all its settings.
  if (job.key == defaults.key) job.default_settings = defaults.settings;
  return job;
}

LineReader::LineReader(const JobFile& file) {
  if (file.is_stream()) return;
  const std::string bytes = io::read_file(file.path, kMostJobFileBytes);
  split(io::DecodedText(bytes, file.origin()).text());
  end_line();
  has_ended_ = true;
  for (const JobLine& line : lines_) file.parse(line);
}

// A CR ends its line at once, since a stream may not say what follows it for a long time.
void LineReader::split(std::string_view text) {
  for (const char c : text) {
    if (std::exchange(follows_return_, c == '\r') && c == '\n') continue;
    if (c == '\r' || c == '\n') {
      end_line();
    } else if (partial_.text.size() <= kMostJobBytes) {  // One byte more shows that it is too long.
      partial_.text += c;
    }
  }
}

void LineReader::end_line() {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  JobLine line = std::exchange(partial_, {partial_.number + 1});
  std::string_view text = line.text;
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  if (!io::trim(text).empty() || line.text.size() > kMostJobBytes)
    lines_.push_back(std::move(line));
}

std::optional<JobLine> LineReader::next() {
  while (lines_.empty() && !has_ended_) {
    std::array<char, size_t{1} << 12> block;
    const ssize_t n_read = ::read(STDIN_FILENO, block.data(), block.size());
    if (n_read < 0 && errno != EINTR) io::fail_system("read", "standard input", errno);
    if (n_read > 0) split({block.data(), static_cast<size_t>(n_read)});
    has_ended_ = n_read == 0;
    if (has_ended_) end_line();
  }
  if (lines_.empty()) return std::nullopt;
  JobLine line = std::move(lines_.front());
  lines_.pop_front();
  return line;
}

}  // namespace gyre::jobs
