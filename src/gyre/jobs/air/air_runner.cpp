#include "gyre/jobs/air/air_runner.hpp"

#include <sys/stat.h>

#include "gyre/air/recipe.hpp"
#include "gyre/air/traces/trace_files.hpp"
#include "gyre/base/bytes.hpp"
#include "gyre/jobs/device_worker.hpp"
#include "gyre/jobs/files/receipt.hpp"
#include "gyre/jobs/files/results.hpp"
#include "gyre/jobs/processes/messages.hpp"
#include "gyre/math/hash.hpp"
#include "gyre/protocol/choice.hpp"
#include "gyre/protocol/completion.hpp"
#include "gyre/protocol/secrecy.hpp"

namespace gyre::protocol {
GYRE_MESSAGE(SettingsFlags, hash, pow_bits, n_queries, log_blowup, fold_step, log_last_layer,
             log_lifting, preset, log_stack, params, reveal)
}  // namespace gyre::protocol

namespace gyre::jobs {

GYRE_MESSAGE(AirJob, air, traces, output, key, protocol, settings, default_settings)

namespace {

// A table from a file has no gaps.
std::string table_checksum(const uint32_t* values, size_t n_rows, size_t n_columns) {
  return checksum({reinterpret_cast<const char*>(values), sizeof(uint32_t) * n_rows * n_columns});
}

// Stored receipts fix these bytes, which hold the settings of both protocols whatever the job's is.
void write_settings(ByteWriter& out, const ProveOptions& options) {
  const swirl::Settings& swirl = options.swirl;
  out.string(options.key ? options.key->bytes() : "");
  if (options.key) return;
  // The format has no word for a number that is left to the prover: see `finished_proof`.
  circle::Settings circle = options.circle;
  if (circle.n_queries == circle::kEnoughQueries) circle.n_queries = circle::Settings{}.n_queries;
  out.string(circle::proof_system().flags_text({.circle = circle}));
  out.string(swirl::preset_name(swirl.preset));
  out.string(swirl.log_stacked_height ? std::to_string(*swirl.log_stacked_height) : "");
  out.string(swirl.params ? swirl::params_json(*swirl.params) : "");
}

// Of the definition, the protocol and the fixed columns, which it reads.
std::string checksum_of(const Air& air) {
  const detail::AirState& state = state_of(air);
  ByteWriter out;
  out.string(to_hex(state.digest));
  out.string(protocol_name(air.protocol()));
  // The digest leaves out the formulas of computed columns.
  if (const auto& recipe = state.definition.recipe) out.string(to_hex(recipe->file_digest));
  for (uint32_t group = 0; group < state.definition.fixed_groups.size(); ++group) {
    try {
      if (state.definition.fixed_groups[group].has_formulas()) continue;
      const io::HostTable& table = state.fixed_group(group);
      out.string(table_checksum(table.data(), table.n_rows(), table.n_columns()));
    } catch (const Error&) {
      out.string("");  // An absent table does not need it, and otherwise the proof says why.
    }
  }
  return checksum(out.bytes());
}

// A checksum of secret traces would let anyone test a guess at them. So a hidden proof's receipt
// has only which files they were, and when those last changed.
std::string stamps_of(const std::filesystem::path& folder) {
  std::string stamps = "hidden";
  std::error_code unreadable;  // Reading the traces reports it.
  for (const std::filesystem::path& path : io::list_folder(folder, unreadable)) {
    struct stat status {};
    if (!air::is_trace_name(path) || stat(path.c_str(), &status) != 0) continue;
    stamps += fmt::format("/{} {} {}.{}", path.filename().string(), status.st_ino,
                          status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  }
  return stamps;
}

std::string checksum_of(const std::string& air_checksum, const Traces& traces,
                        const std::optional<std::string>& stamps, const ProveOptions& options) {
  ByteWriter out;
  out.string(air_checksum);
  if (stamps) {
    out.string(*stamps);
  } else {
    out.list(traces.tables, [&](const auto& table) {
      const TraceView& view = table.second.view;
      out.string(table.first);
      out.string(table_checksum(view.data, view.n_rows, view.n_columns));
    });
  }
  out.list(traces.public_values, [&](const auto& value) {
    out.string(value.first);
    out.u32(value.second);
  });
  write_settings(out, options);
  return checksum(out.bytes());
}

struct Inputs {
  Air air;
  Traces traces;
  ProveOptions options;
  std::string checksum;
  DeviceWorker::ReadingTurn turn;
};

// A write through a memory mapping may leave a file's stamp as it was. If the computed public
// values are still the same, so is the statement.
bool has_computed_values(const Proof& proof, const Inputs& inputs) {
  const Statement stored = proof.statement();
  return !stored.is_hiding || stored.public_values == inputs.traces.public_values ||
         stored.public_values ==
             protocol::complete(inputs.air, inputs.traces, std::nullopt).traces.public_values;
}

std::optional<Proof> finished_proof(const std::string& output, const Inputs& inputs) {
  if (Receipt(output).remark_if_from(inputs.checksum) != "") return std::nullopt;
  try {
    Proof proof = Proof::load(output);
    // A job that asks for the standard number of queries has the checksum of one that asks for
    // none.
    const uint32_t n_queries = inputs.options.circle.n_queries;
    const bool has_queries = inputs.options.key || n_queries == circle::kEnoughQueries ||
                             proof.statement().circle.n_queries == n_queries;
    return has_queries && has_computed_values(proof, inputs) ? std::optional(proof) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // It has changed since, and is made again.
  }
}

class AirRunner final : public JobRunner {
 public:
  AirRunner(const WorkerSpec& spec, const DeviceOptions& options) : worker_(spec, options) {}

  Reply introduction() const override {
    return {.text = worker_.description(), .notes = worker_.notes()};
  }

  void check_health() override { worker_.check_health(); }

  Reply run(const FileJob& files, const OnStage& on_stage) override {
    const AirJob job = decode(files.body);
    const ProveOptions watched{.on_stage = on_stage};
    Inputs inputs =
        worker_.in_stage(Stage::kReading, watched, [&] { return read_inputs(job, files.roots); });
    if (const std::optional<Proof> finished = finished_proof(job.output, inputs)) {
      Json json{{"bytes", finished->bytes().size()}};
      add_statement(json, finished->statement());
      return {.is_skipped = true, .text = json_line(json)};
    }
    inputs.options.on_stage = on_stage;
    const ProveResult result =
        worker_.prove(inputs.air, inputs.traces, inputs.options, std::move(inputs.turn));
    inputs.traces = {};
    Reply reply{.text = json_line(proved_json(job.output, result))};
    worker_.in_stage(Stage::kWriting, watched, [&] {
      const auto note = Receipt(job.output).write(inputs.checksum, result.proof.bytes());
      if (note) reply.notes.push_back(*note);
      write_output(job.output, result.proof.bytes());
    });
    for (const std::string& warning : result.report.warnings) {
      reply.notes.push_back(fmt::format("warning: {}: {}", io::display(job.output), warning));
    }
    return reply;
  }

 private:
  static constexpr size_t kKeptAirs = 16;

  Inputs read_inputs(const AirJob& job, const Roots& roots) {
    Air air = load_air(job);
    if (!roots.empty()) {
      // The AIR and the folder may have changed since the job was admitted.
      FileJob now = files_of(job, fixed_files_of(state_of(air).definition));
      now.roots = roots;
      require_within_roots(now);
    }
    ProveOptions options = prove_options(job, air);
    protocol::require_secrets_kept(state_of(air), options);
    claim_output(job, air);
    const std::string air_checksum = checksum_of(air);
    {
      const std::scoped_lock lock(mutex_);
      air = airs_.get({job.air, air_checksum, state_of(air).definition.is_secret},
                      [&] { return air; });
    }
    DeviceWorker::ReadingTurn turn = worker_.await_reading_turn();
    const bool is_hiding = protocol::is_hiding(state_of(air), options);
    const auto stamps = is_hiding ? std::optional(stamps_of(job.traces)) : std::nullopt;
    Traces traces = load_traces(air, job.traces);
    std::string sum = checksum_of(air_checksum, traces, stamps, options);
    return {air, std::move(traces), std::move(options), std::move(sum), std::move(turn)};
  }

  DeviceWorker worker_;
  std::mutex mutex_;
  // Files may change between jobs, so each job reads its AIR. It then takes an earlier Air of the
  // same path, checksum and secrecy, since the lanes find their setups by the Air's address.
  Lru<std::tuple<std::string, std::string, bool>, Air> airs_{kKeptAirs};
};

}  // namespace

std::string encode_body(const AirJob& job) { return encode(job); }

std::unique_ptr<JobRunner> open_air_runner(const WorkerSpec& spec, const DeviceOptions& options) {
  return std::make_unique<AirRunner>(spec, options);
}

}  // namespace gyre::jobs
