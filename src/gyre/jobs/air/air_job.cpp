#include "gyre/jobs/air/air_job.hpp"

#include "gyre/air/traces/trace_files.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/protocol/choice.hpp"

namespace gyre::jobs {

namespace fs = std::filesystem;

Air load_air(const AirJob& job) {
  AirOptions options;
  if (job.protocol) options.protocol = protocol_named(*job.protocol);
  return Air::load(job.air, options);
}

SettingsFlags settings_of(const AirJob& job, Protocol protocol) {
  SettingsFlags flags = job.settings;
  proof_system_of(protocol).inherit(flags, job.default_settings);
  flags.inherit(job.default_settings, &SettingsFlags::reveal);
  return flags;
}

ProveOptions prove_options(const AirJob& job, const Air& air) {
  const SettingsFlags flags = settings_of(job, air.protocol());
  return prove_options(flags, job.key ? std::optional(Key::load(*job.key)) : std::nullopt, air);
}

ProveOptions prove_options(const SettingsFlags& flags, const std::optional<Key>& key,
                           const Air& air) {
  ProveOptions options = protocol::options_from(flags, air.protocol(), {.key = key});
  if (!key) return options;
  const Statement pinned = key->statement();
  if (!proof_system_of(pinned.protocol).agree(flags, pinned)) {
    fail_input("the flags differ from the settings that {} pins; leave them out",
               state_of(*key).origin);
  }
  return options;
}

std::vector<fs::path> fixed_files_of(const air::Definition& air) {
  std::vector<fs::path> files;
  for (const air::FixedGroup& group : air.fixed_groups) {
    if (!group.has_formulas()) files.push_back(air.folder / group.file);
  }
  return files;
}

FileJob files_of(const AirJob& job, const std::vector<fs::path>& fixed_files) {
  FileJob files{.outputs = {job.output}, .inputs = {job.air}, .trace_folders = {job.traces}};
  for (const auto& path : {job.key, job.settings.params, job.default_settings.params}) {
    if (path) files.inputs.push_back(*path);
  }
  files.inputs.insert(files.inputs.end(), fixed_files.begin(), fixed_files.end());
  std::error_code unreadable;  // Reading the traces reports it.
  for (const fs::path& path : io::list_folder(job.traces, unreadable)) {
    if (!air::is_trace_name(path)) continue;
    files.inputs.push_back(path);
    // A table takes about as many bytes in its file as in memory.
    const size_t n_bytes = fs::file_size(path, unreadable);
    if (!unreadable) files.trace_bytes += n_bytes;
  }
  return files;
}

FileGuard claim_output(const AirJob& job, const Air& air) {
  FileGuard guard;
  guard.protect_inputs(files_of(job, fixed_files_of(state_of(air).definition)));
  guard.claim(job.output, "the proof");
  require_writable_output(job.output);
  return guard;
}

}  // namespace gyre::jobs
