#include "gyre/cli/arguments.hpp"

#include <CLI/CLI.hpp>
#include <charconv>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"

namespace gyre::cli {
namespace {

// CLI11 would read 010 as octal, and -1 as 2^32 - 1.
template <class Target>
void add_number(CLI::App& app, const std::string& name, Target& target, const std::string& help) {
  const CLI::callback_t read = [&target, name](const CLI::results_t& results) {
    const std::string& text = results.front();
    uint32_t value = 0;
    const char* end = text.data() + text.size();
    const std::from_chars_result result = std::from_chars(text.data(), end, value);
    if (result.ec != std::errc{} || result.ptr != end) {
      fail_input("{} takes a whole number from 0 to 2^32 - 1, not {}", name, quote(text));
    }
    target = value;
    return true;
  };
  app.add_option(name, read, help)->type_name("N");
}

CLI::Option* add_text(CLI::App& app, const std::string& name, const std::string& type,
                      std::optional<std::string>& target, const std::string& help) {
  const auto store = [&target](const std::string& text) { target = text; };
  return app.add_option_function<std::string>(name, store, help)->type_name(type);
}

class Parser {
 public:
  Parser() : app_("Gyre proves and verifies STARKs, on a GPU or the CPU.", "gyre") {
    app_.set_version_flag("--version", "gyre " GYRE_VERSION);
    app_.footer(
        "Exit codes: 0 done or accepted; 1 a false proof or trace; 2 a wrong call or input;\n"
        "3 a failed device or too little memory.");
    app_.require_subcommand(0, 1);
    add_prove();
    add_verify();
    add_key();
    add_check();
    add_plan();
    add_inspect();
    add_export();
    add_batch();
    add_devices();
    add_bench();
  }

  std::optional<Arguments> parse(int argc, const char* const* argv) {
    if (argc > 1 && argv[1][0] != '-' && std::ranges::count(commands_, argv[1]) == 0) {
      fail_input("there is no command {}{}", quote(argv[1]), suggest(argv[1], commands_));
    }
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      if (error.get_exit_code() != 0) fail_input("{}; see --help", error.what());
      app_.exit(error);
      return std::nullopt;
    }
    if (app_.get_subcommands().empty()) fail_input("give a command\n\n{}", app_.help());
    arguments_.words.assign(argv, argv + argc);
    return arguments_;
  }

 private:
  CLI::App& add_command(Command command, const std::string& name, const std::string& summary,
                        const std::string& example) {
    commands_.push_back(name);
    CLI::App& app = *app_.add_subcommand(name, summary);
    app.footer("Example:\n  gyre " + name + " " + example);
    app.callback([this, command] { arguments_.command = command; });
    app.add_flag("--json", arguments_.json, "Print the result as JSON");
    return app;
  }

  void add_air(CLI::App& app) {
    app.add_option("AIR", arguments_.air, "The AIR file")->required()->type_name("");
    add_text(app, "--protocol", "NAME", arguments_.protocol,
             "Overrides the AIR file's: circle or swirl");
  }

  void add_traces(CLI::App& app) {
    add_air(app);
    app.add_option("TRACES", arguments_.traces, "The folder of traces")->required()->type_name("");
  }

  void add_inputs(CLI::App& app, const std::string& output) {
    add_traces(app);
    app.add_option("-o,--output", arguments_.output, "The file to write")
        ->required()
        ->type_name(output);
    add_engine(app);
  }

  void add_engine(CLI::App& app) {
    app.add_option("--device", arguments_.device, "auto (default), cpu, gpu, gpu:N or gpu:N,M")
        ->type_name("NAME");
    add_number(app, "--ranks", arguments_.n_ranks,
               "Ranks to split the proof over: 1, 2, 4, 8 or 16");
    add_text(app, "--memory", "SIZE", arguments_.memory,
             "Each rank's working memory, in bytes or like 6GiB");
    add_text(app, "--compile", "WHEN", arguments_.compile,
             "When a GPU compiles constraints: background, first or never");
    SettingsFlags& flags = arguments_.settings;
    add_text(app, "--hash", "NAME", flags.hash, "blake2s (default), blake2s-m31 or poseidon252");
    add_number(app, "--pow-bits", flags.pow_bits, "Bits of grinding (26)");
    add_number(app, "--queries", flags.n_queries, "FRI queries (enough for 96 bits)");
    add_number(app, "--log-blowup", flags.log_blowup, "Log of the blowup factor (1)");
    add_number(app, "--fold-step", flags.fold_step, "Folds between FRI layers (1)");
    add_number(app, "--log-last-layer", flags.log_last_layer, "Log size of FRI's last layer (0)");
    add_number(app, "--log-lifting", flags.log_lifting, "Log height of every tree (as needed)");
    add_text(app, "--preset", "NAME", flags.preset, "SWIRL: app (default), leaf, internal or test");
    add_number(app, "--log-stack", flags.log_stack, "SWIRL: log stacked height (as fits)");
    add_text(app, "--params", "FILE", flags.params, "SWIRL: OpenVM's SystemParams, as JSON");
  }

  void add_prove() {
    CLI::App& app = add_command(Command::kProve, "prove", "Prove, verify the result, then write it",
                                "air.json traces -o run.proof");
    add_inputs(app, "PROOF");
    add_text(app, "--key", "KEY", arguments_.key, "Take the settings from a key, and keep to it");
    add_text(app, "--timeline", "FILE", arguments_.timeline, "Write a Chrome trace of the stages");
  }

  void add_verify() {
    CLI::App& app =
        add_command(Command::kVerify, "verify", "Verify a proof and print what it proves",
                    "air.json run.proof --public public.json");
    add_air(app);
    add_text(app, "PROOF", "", arguments_.proof, "The proof file")->required();
    add_text(app, "--public", "FILE", arguments_.public_values, "Public values that it must have");
    add_text(app, "--key", "KEY", arguments_.key, "A key that it must keep to");
    add_number(app, "--min-security", arguments_.min_security_bits, "Least bits of security (88)");
  }

  void add_key() {
    add_inputs(add_command(Command::kKey, "key",
                           "Make a key that pins the AIR, settings, heights and fixed columns",
                           "air.json traces -o run.key"),
               "KEY");
  }

  void add_check() {
    CLI::App& app =
        add_command(Command::kCheck, "check",
                    "Say which constraints and lookups fail, without proving", "air.json traces");
    add_traces(app);
    add_text(app, "--key", "KEY", arguments_.key,
             "SWIRL: take constraints that the AIR leaves out from a key");
  }

  void add_plan() {
    CLI::App& app =
        add_command(Command::kPlan, "plan", "Predict a proof's memory and time, without proving",
                    "air.json traces --memory 6GiB");
    add_traces(app);
    add_engine(app);
    add_text(app, "--key", "KEY", arguments_.key, "Take the settings from a key");
  }

  void add_inspect() {
    CLI::App& app = add_command(
        Command::kInspect, "inspect",
        "Show what a proof claims and where its bytes go, without verifying", "run.proof");
    add_text(app, "PROOF", "", arguments_.proof, "The proof file")->required();
  }

  void add_export() {
    CLI::App& app =
        add_command(Command::kExport, "export", "Print a proof in Stwo's or OpenVM's encoding",
                    "run.proof > run.json");
    add_text(app, "PROOF", "", arguments_.proof, "The proof file");
    CLI::Option* statement = app.add_flag("--statement", arguments_.exports_statement,
                                          "Instead: the heights, public values and lookup sums");
    add_text(app, "--key", "KEY", arguments_.key, "Instead: this key")->excludes(statement);
  }

  void add_devices() {
    CLI::App& app = add_command(Command::kDevices, "devices",
                                "Show the devices and the links between them", "--measure");
    app.add_flag("--measure", arguments_.measures, "Also time each GPU and each link");
    app.add_option("--device", arguments_.device, "Only these, like gpu:0,2")->type_name("NAME");
  }

  void add_workers(CLI::App& app) {
    add_number(app, "--workers", arguments_.n_workers, "Workers of a batch (one for each GPU)");
    add_number(app, "--lanes", arguments_.n_lanes,
               "Jobs on a worker's device at once (4 on a GPU)");
    add_text(app, "--schedule", "NAME", arguments_.schedule,
             "dynamic (default), round-robin, weighted or memory");
  }

  void add_batch() {
    CLI::App& app = add_command(Command::kBatch, "batch", "Prove many jobs over all devices",
                                "jobs.jsonl > results.jsonl");
    app.add_option(
           "JOBS", arguments_.jobs,
           R"(Lines like {"air": PATH, "traces": PATH, "out": PATH}; - reads standard input)")
        ->required()
        ->type_name("");
    add_workers(app);
    add_number(app, "--timeout", arguments_.timeout_seconds, "Seconds that an attempt may take");
    add_text(app, "--report", "FILE", arguments_.report, "Write the totals and loads, as JSON");
    add_text(app, "--protocol", "NAME", arguments_.protocol, "For jobs that name none");
    add_text(app, "--key", "KEY", arguments_.key, "For jobs that name none");
    add_engine(app);
    add_number(app, "--serve", arguments_.served_socket, "");
    app.get_option("--serve")->group("");  // Hidden: a batch gives it to its worker processes.
  }

  void add_bench() {
    CLI::App& app = add_command(Command::kBench, "bench", "Time a built-in workload",
                                "fibonacci --log-rows 20");
    app.add_option("WORKLOAD", arguments_.workload,
                   "fibonacci, fibonacci-small, fibonacci-large, fibonacci-host, poseidon2, reth, "
                   "keccak, vm or files")
        ->required()
        ->type_name("");
    add_number(app, "--log-rows", arguments_.log_rows, "Log height of the tallest table");
    add_number(app, "--repeats", arguments_.n_repeats, "Warm runs to take the median of (5)");
    add_text(app, "--start-in", "MEMORY", arguments_.start_in,
             "Where each proof finds the traces: device, host or pinned");
    add_text(app, "--export", "FILE", arguments_.export_path,
             "Write the proof in upstream's encoding");
    app.add_flag("--plan", arguments_.plans, "With --json, also give what `gyre plan` predicts");
    add_text(app, "--save-air", "FILE", arguments_.air_path, "Write the workload's AIR");
    add_text(app, "--profile", "FILE", arguments_.profile, "reth: the shapes of the segments");
    add_text(app, "--segment", "N|all", arguments_.segment, "reth: the segment to replay (115)");
    add_text(app, "--inputs", "FOLDER", arguments_.inputs, "Files that the workload reads");
    add_number(app, "--batch", arguments_.n_batch_jobs, "Instead: the rate of a batch of N jobs");
    add_workers(app);
    add_engine(app);
  }

  CLI::App app_;
  std::vector<std::string> commands_;
  Arguments arguments_;
};

}  // namespace

std::optional<Arguments> parse_arguments(int argc, const char* const* argv) {
  return Parser().parse(argc, argv);
}

}  // namespace gyre::cli
