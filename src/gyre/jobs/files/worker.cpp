#include "gyre/jobs/files/worker.hpp"

#include "gyre/io/file.hpp"
#include "gyre/jobs/dispatcher.hpp"
#include "gyre/jobs/files/receipt.hpp"
#include "gyre/jobs/files/results.hpp"
#include "gyre/protocol/choice.hpp"

namespace gyre::jobs {
namespace {

Reply reply_of(const Error& error, bool is_timeout) {
  Failure failure{error.code(),   error.what(),     error.stage(),
                  error.device(), error.is_fatal(), is_timeout};
  return {std::move(failure)};
}

}  // namespace

Air load_air(const FileJob& job) {
  AirOptions options;
  if (job.protocol) options.protocol = protocol_named(*job.protocol);
  return Air::load(job.air, options);
}

ProveOptions prove_options(const FileJob& job, const Air& air) {
  SettingsFlags flags = job.settings;
  proof_system_of(air.protocol()).inherit(flags, job.default_settings);
  ProveOptions options = protocol::options_from(flags, air.protocol());
  if (!job.key) return options;
  const Statement pinned = options.key.emplace(Key::load(*job.key)).statement();
  if (!proof_system_of(pinned.protocol).agree(flags, pinned)) {
    fail_input("the flags differ from the settings that {} pins; leave them out",
               io::display(*job.key));
  }
  return options;
}

FileGuard claim_output(const FileJob& job, const Air& air) {
  FileGuard guard;
  guard.protect_inputs(job, fixed_files_of(state_of(air).definition));
  if (job.default_settings.params) guard.protect(*job.default_settings.params);
  guard.claim(job.output, "the proof");
  require_writable_output(job.output);
  return guard;
}

Reply Reply::of_current_error() {
  try {
    throw;
  } catch (const TimedOut& timed_out) {
    return reply_of(timed_out, true);
  } catch (...) {
    return reply_of(current_error(), false);
  }
}

void Reply::throw_failure() const {
  if (!failure) return;
  const Error error(failure->code, failure->message, failure->stage, failure->device);
  if (failure->is_timeout) throw TimedOut(error);
  throw Error(error);
}

struct JobRunner::Inputs {
  Air air;
  Traces traces;
  ProveOptions options;
  Receipt receipt;
  DeviceWorker::ReadingTurn turn;
};

JobRunner::Inputs JobRunner::read_inputs(const FileJob& job) {
  Air air = load_air(job);
  ProveOptions options = prove_options(job, air);
  claim_output(job, air);
  const std::string checksum = checksum_of(air);
  {
    const std::scoped_lock lock(mutex_);
    air = airs_.get({job.air, checksum}, [&] { return air; });
  }
  DeviceWorker::ReadingTurn turn = worker_.await_reading_turn();
  Traces traces = load_traces(air, job.traces);
  Receipt receipt(job.output, checksum, traces, options);
  return {air, std::move(traces), std::move(options), std::move(receipt), std::move(turn)};
}

Reply JobRunner::run(const FileJob& job, const std::function<void(std::string_view)>& on_stage) {
  const ProveOptions watched{.on_stage = on_stage};
  Inputs inputs = worker_.in_stage(Stage::kReading, watched, [&] { return read_inputs(job); });
  if (const std::optional<Proof> finished = inputs.receipt.finished_proof()) {
    Json json{{"bytes", finished->bytes().size()}};
    add_statement(json, finished->statement());
    return {.is_skipped = true, .text = json_line(json)};
  }
  inputs.options.on_stage = on_stage;
  const ProveResult result =
      worker_.prove(inputs.air, inputs.traces, inputs.options, std::move(inputs.turn));
  inputs.traces = {};
  Reply reply{.text = json_line(proved_json(job.output, result))};
  const std::string name = io::display(job.output);
  worker_.in_stage(Stage::kWriting, watched, [&] {
    try {
      inputs.receipt.write(result.proof);
    } catch (const Error& error) {
      reply.notes.push_back(fmt::format("another run will prove {} again: {}", name, error.what()));
    }
    write_output(job.output, result.proof.bytes());
  });
  for (const std::string& warning : result.report.warnings) {
    reply.notes.push_back(fmt::format("warning: {}: {}", name, warning));
  }
  return reply;
}

}  // namespace gyre::jobs
