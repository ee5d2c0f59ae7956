#include "gyre/capi/caller_jobs.hpp"

#include <algorithm>

#include "gyre/base/bytes.hpp"
#include "gyre/capi/boundary.hpp"
#include "gyre/jobs/device_worker.hpp"
#include "gyre/jobs/files/outputs.hpp"
#include "gyre/jobs/files/receipt.hpp"
#include "gyre/jobs/files/results.hpp"

namespace gyre::capi {
namespace {

using jobs::FileJob;
using jobs::Receipt;
using jobs::Reply;

// A body is the folder, a zero byte and the line. Neither has a zero byte of its own.
std::string body_of(const jobs::JobFile& file, const jobs::JobLine& line) {
  return file.folder().string() + '\0' + line.text;
}

void ask(const gyre_job_kind& kind, decltype(gyre_job_kind::read) callback, const std::string& body,
         gyre_answer& answer) {
  callback(kind.context, &body[body.find('\0') + 1], body.c_str(), &answer);
  if (answer.error) throw Error(*answer.error);
}

// Nothing if an input is a pipe, or cannot be read. Such a job is never skipped.
std::optional<std::string> checksum_of_inputs(const gyre_answer& read) {
  ByteWriter out;
  out.string(read.reply.text);
  for (const std::string& input : read.files.inputs) {
    const std::optional<std::string> sum = jobs::checksum_of_file(input);
    if (!sum) return std::nullopt;
    out.string(*sum);
  }
  return jobs::checksum(out.bytes());
}

// An output's receipt holds only for its own place among the job's outputs.
std::string checksum_for_output(const std::optional<std::string>& inputs, size_t index) {
  return inputs ? fmt::format("{}/{}", *inputs, index) : "unknown";
}

// The proof's receipt remembers the result.
std::optional<std::string> finished_result(const FileJob& job, const std::string& inputs) {
  std::optional<std::string> result;
  for (size_t i = job.outputs.size(); i-- > 0;) {
    result = Receipt(job.outputs[i]).remark_if_from(checksum_for_output(inputs, i));
    if (!result) return std::nullopt;
  }
  const bool is_whole = result && jobs::Json::parse(*result, nullptr, false).is_object();
  return is_whole ? result : std::nullopt;
}

class CallerRunner final : public jobs::JobRunner {
 public:
  CallerRunner(const gyre_job_kind& kind, jobs::WorkerSpec spec, const DeviceOptions& options)
      : kind_(kind), name_(spec.traits.device), spec_(std::move(spec)), options_(options) {
    if (kind.has_own_gpu_code && !spec_.traits.is_cpu) {
      spec_.traits.device = "gpu";
      options_.memory_bytes = spec_.traits.free_bytes / std::max(options.n_ranks, 1U);
    }
    const ScopedShare share({spec_.n_threads, spec_.most_host_bytes});
    const gyre_device_options given{sizeof given, options_.memory_bytes.value_or(0),
                                    options.n_ranks,
                                    static_cast<gyre_compilation>(options.compilation)};
    kind.open(kind.context, spec_.traits.device.c_str(), &given, spec_.n_threads, &opened_);
    if (opened_.error) throw Error(*opened_.error);
  }

  Reply introduction() const override { return opened_.reply; }

  void check_health() override { jobs::DeviceWorker(spec_, options_).check_health(); }

  Reply run(const FileJob& job, const jobs::OnStage& on_stage) override {
    const ScopedShare share({spec_.n_threads, spec_.most_host_bytes});
    gyre_answer answer{&on_stage, std::string(stage_name(Stage::kReading))};
    try {
      return prove(job, answer);
    } catch (...) {
      Reply reply = Reply::of_current_error();
      if (jobs::Failure* failure = reply.failure ? &*reply.failure : nullptr) {
        failure->stage = answer.stage;
        failure->device = name_;
        // What the caller keeps on the device may be damaged.
        failure->is_fatal = is_device_fault(current_error());
      }
      return reply;
    }
  }

 private:
  Reply prove(const FileJob& job, gyre_answer& answer) const {
    require_within_roots(job);
    gyre_answer read;
    read.files.roots = answer.files.roots = job.roots;
    ask(kind_, kind_.read, job.body, read);
    if (read.files.outputs != job.outputs || read.files.inputs != job.inputs) {
      fail_input("a file that names the job's files changed while the job waited");
    }
    std::ranges::for_each(job.outputs, jobs::require_writable_output);
    const std::optional<std::string> inputs = checksum_of_inputs(read);
    if (const auto result = inputs ? finished_result(job, *inputs) : std::nullopt) {
      return {.is_skipped = true, .text = *result};
    }
    ask(kind_, kind_.prove, job.body, answer);
    const bool has_result = jobs::Json::parse(answer.reply.text, nullptr, false).is_object();
    if (answer.contents.size() != job.outputs.size() || !has_result) {
      fail_input("`prove` must give a JSON object, and the contents of each output");
    }
    if (checksum_of_inputs(read) != inputs) fail_input("an input changed while it was being read");

    gyre_answer_begin_stage(&answer, std::string(stage_name(Stage::kWriting)).c_str());
    if (answer.error) throw Error(*answer.error);
    std::vector<io::FileToWrite> files;
    // The proof comes last, so that whoever finds it has the other outputs too.
    for (size_t i = job.outputs.size(); i-- > 0;) {
      const auto note = Receipt(job.outputs[i])
                            .write(checksum_for_output(inputs, i), answer.contents[i],
                                   i == 0 ? answer.reply.text : "");
      if (note) answer.reply.notes.push_back(*note);
      files.push_back({job.outputs[i], answer.contents[i]});
    }
    jobs::write_outputs(files);
    return answer.reply;
  }

  gyre_job_kind kind_;
  std::string name_;  // The batch's for the device, which this process may know by another.
  jobs::WorkerSpec spec_;
  DeviceOptions options_;
  gyre_answer opened_;
};

class CallerJobs final : public jobs::JobKind {
 public:
  explicit CallerJobs(const gyre_job_kind& kind) : kind_(kind) {
    if (kind.read == nullptr || kind.open == nullptr || kind.prove == nullptr) {
      refuse_null("a callback of the kind");
    }
  }

  std::vector<std::string> common_inputs() const override {
    return texts_of(kind_.common_inputs, kind_.n_common_inputs, "common_inputs");
  }

  FileJob read(const jobs::JobFile& file, const jobs::JobLine& line) override {
    gyre_answer answer;
    answer.files.body = body_of(file, line);
    answer.files.roots = file.roots();
    ask(kind_, kind_.read, answer.files.body, answer);
    if (answer.files.outputs.empty()) fail_input("`read` must name the proof's file");
    return answer.files;
  }

  std::string with_defaults(const jobs::JobFile& file, const jobs::JobLine& line) override {
    if (kind_.add_defaults == nullptr) refuse_null("the kind's add_defaults");
    gyre_answer answer;
    ask(kind_, kind_.add_defaults, body_of(file, line), answer);
    return answer.reply.text;
  }

  std::string program() const override { return &need(kind_.program, "the kind's program"); }

  bool is_output(const std::filesystem::path& path) const override {
    return Receipt(path).matches_output();
  }

  std::string_view output_name() const override { return "output of a batch"; }

  jobs::JobDemands demands() const override {
    return {true, kind_.most_at_once == 0 ? UINT32_MAX : kind_.most_at_once,
            kind_.has_own_gpu_code};
  }

  std::unique_ptr<jobs::JobRunner> open(const jobs::WorkerSpec& spec,
                                        const DeviceOptions& options) override {
    return std::make_unique<CallerRunner>(kind_, spec, options);
  }

 private:
  gyre_job_kind kind_;
};

}  // namespace

std::unique_ptr<jobs::JobKind> caller_jobs(const gyre_job_kind* kind) {
  return std::make_unique<CallerJobs>(read_struct(&need(kind, "kind"), "kind"));
}

}  // namespace gyre::capi
