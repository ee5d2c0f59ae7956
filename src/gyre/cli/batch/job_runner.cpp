#include "gyre/cli/batch/job_runner.hpp"

#include <fmt/core.h>

#include "gyre/cli/batch/receipt.hpp"
#include "gyre/cli/commands/commands.hpp"
#include "gyre/cli/terminal/output.hpp"
#include "gyre/cli/commands/setup.hpp"
#include "gyre/cli/signals.hpp"
#include "gyre/io/file.hpp"

namespace gyre::cli {

struct JobRunner::Inputs {
  std::string output;
  Air air;
  Traces traces;
  ProveOptions options;
  Receipt receipt;
};

JobRunner::Inputs JobRunner::read_inputs(const JobLine& line) {
  Arguments job = read_job(batch_, parse_job_line(batch_, line));
  Air air = Air::load(job.air, air_options(job));
  job.settings = job_settings(batch_, job, air.protocol());
  ProveOptions options = checked_options(job, air);
  const std::string checksum = checksum_of(air);
  {
    const std::scoped_lock lock(mutex_);
    air = airs_.get({job.air, checksum}, [&] { return air; });
  }
  Traces traces = load_traces(air, job.traces);
  Receipt receipt(job.output, checksum, traces, options);
  return {job.output, air, std::move(traces), std::move(options), std::move(receipt)};
}

Done JobRunner::run(const JobLine& line, const std::function<void(std::string_view)>& on_stage) {
  const ProveOptions watched{.on_stage = on_stage};
  Inputs inputs = worker_.in_stage("reading", watched, [&] { return read_inputs(line); });
  if (const std::optional<Proof> finished = inputs.receipt.finished_proof()) {
    Json json{{"bytes", finished->bytes().size()}};
    add_statement(json, finished->statement());
    warn_if_weak(inputs.output, finished->statement());
    return {true, json_line(json)};
  }
  inputs.options.on_stage = on_stage;
  const ProveResult result = worker_.prove(inputs.air, inputs.traces, inputs.options);
  inputs.traces = {};
  worker_.in_stage("writing", watched, [&] {
    inputs.receipt.write(result.proof);
    write_output(inputs.output, result.proof.bytes());
  });
  for (const std::string& warning : result.report.warnings) {
    log(fmt::format("warning: {}: {}", io::display(inputs.output), warning));
  }
  warn_if_weak(inputs.output, result.proof.statement());
  return {false, json_line(proved_json(inputs.output, result))};
}

}  // namespace gyre::cli
