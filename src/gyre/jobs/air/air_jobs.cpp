// The kind of job that `gyre batch` has.

#include <map>

#include "gyre/air/file_frame.hpp"
#include "gyre/air/parse/air_file.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/jobs/air/air_runner.hpp"

namespace gyre::jobs {
namespace {

namespace fs = std::filesystem;

class AirJobs final : public JobKind {
 public:
  explicit AirJobs(AirJob defaults) : defaults_(std::move(defaults)) {}

  std::vector<std::string> common_inputs() const override {
    std::vector<std::string> inputs;
    for (const auto& path : {defaults_.key, defaults_.settings.params}) {
      if (path) inputs.push_back(*path);
    }
    return inputs;
  }

  FileJob read(const JobFile& file, const JobLine& line) override {
    const AirJob job = read_air_job(file, line, defaults_);
    for (const std::string& path : {job.air, job.traces}) require_within(file.roots(), path);
    const KnownAir air = learn(job.air);
    FileJob files = files_of(job, air.fixed_files);
    files.body = encode_body(job);
    files.knows_all_inputs = !air.is_unreadable;
    return files;
  }

  std::string with_defaults(const JobFile& file, const JobLine& line) override {
    const AirJob job = read_air_job(file, line, defaults_);
    const Protocol protocol =
        job.protocol ? protocol_named(*job.protocol) : learn(job.air).protocol;
    Json whole = line_of(job, settings_of(job, protocol));
    if (const Json label = label_of(file.parse(line), 0); label.contains("id"))
      whole["id"] = label["id"];
    try {
      return whole.dump();
    } catch (const Json::type_error&) {
      fail_input("a job for a queue needs paths that are UTF-8");
    }
  }

  std::string program() const override { return "gyre"; }

  bool is_output(const fs::path& path) const override {
    return air::kind_of_file(path) == air::FileKind::kProof;
  }

  std::string_view output_name() const override { return "proof"; }
  JobDemands demands() const override { return {}; }

  std::unique_ptr<JobRunner> open(const WorkerSpec& spec, const DeviceOptions& options) override {
    return open_air_runner(spec, options);
  }

 private:
  struct KnownAir {
    fs::file_time_type written;
    uintmax_t size_bytes = 0;
    std::vector<fs::path> fixed_files;
    Protocol protocol = kDefaultProtocol;
    bool is_unreadable = false;  // Its job then fails in its turn.
  };

  static constexpr size_t kMostKnownAirs = 1024;

  KnownAir learn(const std::string& path) {
    std::error_code error;
    KnownAir now{fs::last_write_time(path, error), fs::file_size(path, error)};
    if (error) return {};  // Also for a pipe, which only the job may read.
    if (const auto known = airs_.find(path); known != airs_.end() &&
                                             known->second.written == now.written &&
                                             known->second.size_bytes == now.size_bytes) {
      return known->second;
    }
    try {
      const air::Definition air = air::load_air(path);
      now.fixed_files = fixed_files_of(air);
      now.protocol = air.protocol;
    } catch (const Error&) {
      now.is_unreadable = true;
    }
    if (airs_.size() == kMostKnownAirs) airs_.clear();
    return airs_[path] = std::move(now);
  }

  AirJob defaults_;
  std::map<std::string, KnownAir> airs_;
};

}  // namespace

std::unique_ptr<JobKind> air_jobs(AirJob defaults) {
  return std::make_unique<AirJobs>(std::move(defaults));
}

}  // namespace gyre::jobs
