#include "gyre/jobs/files/job_file.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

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

}  // namespace

std::string JobFile::origin() const {
  if (queued) return "the job";
  return is_stream() ? "standard input" : io::display(path);
}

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

std::filesystem::path JobFile::folder() const {
  return queued ? queued->folder : fs::path(path).parent_path();
}

void JobFile::require_sound_id(const io::Json& job) const {
  const io::Json* id = job.find("id");
  if (id == nullptr || id->kind == Kind::kNull) return;
  const std::string name = origin();
  const air::Value place(job, name);
  const bool is_integer = id->as_unsigned() && std::ranges::all_of(id->text, is_digit);
  if (id->kind != Kind::kString && !is_integer) {
    place.fail(fmt::format("'id' must be a string or a whole number, not {}", id->describe()));
  }
  if (id->text.size() > air::kMaxNameBytes) {
    place.fail(fmt::format("'id' is longer than the limit of {} bytes", air::kMaxNameBytes));
  }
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
