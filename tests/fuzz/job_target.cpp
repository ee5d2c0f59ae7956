// A line of the JOBS file that `gyre batch` reads.

#include "gyre/jobs/air/air_job.hpp"
#include "gyre/protocol/choice.hpp"
#include "tests/fuzz/targets.hpp"

namespace gyre::fuzz {
namespace {

Inputs job_seeds() {
  return {R"({"air": "air.json", "traces": "block-1", "out": "block-1.proof", "key": null})",
          R"({"air": "a", "traces": "t", "out": "o", "id": 2, "key": "k", "settings": {)"
          R"("hash": "blake2s", "pow-bits": 8, "queries": 80, "log_blowup": 2, "fold_step": 1,)"
          R"( "log_last_layer": 0, "log_lifting": 9}})",
          R"({"air": "/a", "traces": "../t", "out": "o", "id": "x", "protocol": "swirl",)"
          R"( "settings": {"preset": "app", "log_stack": 20, "params": "p.json"}})"};
}

void run_job(std::string_view input) {
  const jobs::JobFile file{"folder/jobs.jsonl"};
  accepts([&] {
    const jobs::JobLine line{1, std::string(input)};
    const jobs::AirJob job = jobs::read_air_job(file, line, {});
    file.require_sound_id(file.parse(line));
    for (const std::string& path : {job.air, job.traces, job.output}) {
      require(!path.empty() && path.find('\0') == std::string::npos, "a job's paths are whole");
    }
    for (const Protocol protocol : kProtocols) {
      jobs::SettingsFlags flags = job.settings;
      proof_system_of(protocol).inherit(flags, job.default_settings);
    }
  });
}

}  // namespace

Target job_target() { return {"job", job_seeds, run_job}; }

}  // namespace gyre::fuzz
