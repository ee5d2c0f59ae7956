#pragma once

// The jobs of `gyre batch`, which are lines of JSON that name files: see docs/guide/batch.md.
// Errors name the file and the line.

#include <deque>
#include <optional>
#include <string>

#include "gyre/io/json.hpp"
#include "gyre/protocol/settings_flags.hpp"

namespace gyre::jobs {

using protocol::SettingsFlags;

// One proof, from files to a file. It is plain data, so any process that sees the files can run it.
struct FileJob {
  std::string air;
  std::string traces;
  std::string output;
  std::optional<std::string> key;
  std::optional<std::string> protocol;  // Overrides the AIR file's.
  SettingsFlags settings;
  // Those of the job's protocol fill in what `settings` leaves out. The protocol is not known until
  // the AIR has been read.
  SettingsFlags default_settings;
};

struct JobLine {
  uint32_t number = 0;
  std::string text;
};

// A file of jobs, or with the path "-" standard input.
struct JobFile {
  std::string path;
  FileJob defaults;  // The key, the protocol and the settings of jobs that give none.

  bool is_stream() const { return path == "-"; }
  // What messages call the file.
  std::string origin() const;

  // Refuses a line that is not a JSON object.
  io::Json parse(const JobLine& line) const;
  FileJob job_of(const io::Json& line) const;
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
