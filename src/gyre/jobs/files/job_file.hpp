#pragma once

// A batch's jobs, which are lines of JSON that name files: see docs/guide/batch.md.
// Errors name the file and the line.

#include <deque>
#include <filesystem>
#include <optional>
#include <string>

#include "gyre/io/json.hpp"
#include "gyre/jobs/files/roots.hpp"

namespace gyre::jobs {

struct JobLine {
  uint32_t number = 0;
  std::string text;
};

// A file of jobs, or with the path "-" standard input.
struct JobFile {
  std::string path;

  // For a job from a queue, which is a stream of one.
  struct Queued {
    std::filesystem::path folder;
    Roots roots;
  };
  std::optional<Queued> queued;

  bool is_stream() const { return path == "-"; }
  // What messages call the file.
  std::string origin() const;
  // What its jobs' paths are relative to.
  std::filesystem::path folder() const;
  Roots roots() const { return queued ? queued->roots : Roots(); }

  // Refuses a line that is not a JSON object.
  io::Json parse(const JobLine& line) const;
  void require_sound_id(const io::Json& job) const;
};

// Gives the lines of a JobFile that are not blank.
class LineReader {
 public:
  // Unless it is a stream, the file is read now, and refused unless each line is a JSON object.
  explicit LineReader(const JobFile& file);

  // Those that have been read and not yet taken.
  const std::deque<JobLine>& lines() const { return lines_; }

  // Waits for standard input to give a whole line, or to end.
  std::optional<JobLine> next();

 private:
  void split(std::string_view text);
  void end_line();

  bool has_ended_ = false;
  std::deque<JobLine> lines_;
  JobLine partial_{1};
  bool follows_return_ = false;
};

}  // namespace gyre::jobs
