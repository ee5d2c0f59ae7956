#pragma once

// This folder has the jobs of `gyre`, each of which proves an AIR file: see docs/guide/batch.md.

#include "gyre/air/definition.hpp"
#include "gyre/jobs/files/job_kind.hpp"
#include "gyre/jobs/files/outputs.hpp"
#include "gyre/jobs/files/results.hpp"
#include "gyre/protocol/settings_flags.hpp"

namespace gyre::jobs {

using protocol::SettingsFlags;

struct AirJob {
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

// From an object like a job's `settings`, whose paths start at `folder`.
SettingsFlags read_settings(const io::Json& given, std::string_view origin,
                            const std::filesystem::path& folder);
// `defaults` has the key, the protocol and the settings of a job that gives none.
AirJob read_air_job(const JobFile& file, const JobLine& line, const AirJob& defaults);

// A line that needs no folder, with these in place of the job's settings.
Json line_of(const AirJob& job, const SettingsFlags& flags);

// Its own, and the defaults that an AIR of this protocol takes.
SettingsFlags settings_of(const AirJob& job, Protocol protocol);
Air load_air(const AirJob& job);
// The job's settings and its key. Settings that contradict the key are refused.
ProveOptions prove_options(const AirJob& job, const Air& air);
ProveOptions prove_options(const SettingsFlags& flags, const std::optional<Key>& key,
                           const Air& air);

// The files of an AIR's fixed columns.
std::vector<std::filesystem::path> fixed_files_of(const air::Definition& air);
// All that the job reads and writes. Only its AIR knows the files of fixed columns.
FileJob files_of(const AirJob& job, const std::vector<std::filesystem::path>& fixed_files);
// Refuses an output that is one of the job's inputs or cannot be written. The guard that it returns
// can claim further outputs.
FileGuard claim_output(const AirJob& job, const Air& air);

std::unique_ptr<JobKind> air_jobs(AirJob defaults);

}  // namespace gyre::jobs
