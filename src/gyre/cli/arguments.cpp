#include "gyre/cli/arguments.hpp"

#include <CLI/CLI.hpp>

#include "gyre/base/fail.hpp"
#include "gyre/base/numbers.hpp"
#include "gyre/base/text.hpp"
#include "gyre/math/hash.hpp"

namespace gyre::cli {

void Flags::required(const std::string& name, const std::string& type, std::string& target,
                     const std::string& help) {
  app_.add_option(name, target, help)->required()->type_name(type);
}

void Flags::text(const std::string& name, const std::string& type,
                 std::optional<std::string>& target, const std::string& help) {
  const auto store = [&target](const std::string& given) { target = given; };
  app_.add_option_function<std::string>(name, store, help)->type_name(type);
}

// CLI11 would read 010 as octal, and -1 as 2^32 - 1.
void Flags::texts(const std::string& name, const std::string& type,
                  std::vector<std::string>& target, const std::string& help) {
  app_.add_option(name, target, help)->type_name(type)->allow_extra_args(false)->take_all();
}

void Flags::number(const std::string& name, std::optional<uint32_t>& target,
                   const std::string& help) {
  const CLI::callback_t read = [&target, name](const CLI::results_t& results) {
    const std::string& given = results.front();
    target = parse_number<uint32_t>(given);
    if (!target) {
      fail_input("{} takes a whole number from 0 to 2^32 - 1, not {}", name, quote(given));
    }
    return true;
  };
  app_.add_option(name, read, help)->type_name("N");
}

void Flags::toggle(const std::string& name, bool& target, const std::string& help) {
  app_.add_flag(name, target, help);
}

void Flags::exclude(const std::string& name, const std::string& other) {
  app_.get_option(name)->excludes(other);
}

void Flags::add_air() {
  jobs::AirJob& job = action_.arguments->job;
  required("AIR", "", job.air, "The AIR file");
  text("--protocol", "NAME", job.protocol, "Overrides the AIR file's: circle or swirl");
}

void Flags::add_traces() {
  add_air();
  required("TRACES", "", action_.arguments->job.traces, "The folder of traces");
}

void Flags::add_output(const std::string& type) {
  required("-o,--output", type, action_.arguments->job.output, "The file to write");
}

void Flags::add_key(const std::string& help) {
  text("--key", "KEY", action_.arguments->job.key, help);
}

void Flags::add_device(const std::string& help) {
  app_.add_option("--device", action_.arguments->device, help)->type_name("NAME");
}

void Flags::add_hardware() {
  Arguments& given = *action_.arguments;
  add_device("auto (default), cpu, gpu, gpu:N or gpu:N,M");
  number("--ranks", given.n_ranks, "Ranks to split the proof over: 1, 2, 4, 8 or 16");
  text("--memory", "SIZE", given.memory, "Each rank's working memory, in bytes or like 6GiB");
  text("--compile", "WHEN", given.compile,
       "When a GPU compiles constraints: background, first or never");
}

void Flags::add_engine() {
  add_hardware();
  jobs::SettingsFlags& flags = action_.arguments->job.settings;
  app_.add_flag_callback(
      "--reveal", [&flags] { flags.reveal = true; }, "The traces are no secret: do not hide them");
  text("--hash", "NAME", flags.hash, hash_names() + " (the first)");
  number("--pow-bits", flags.pow_bits, "Bits of grinding (26)");
  number("--queries", flags.n_queries, "FRI queries (enough for 96 bits)");
  number("--log-blowup", flags.log_blowup, "Log of the blowup factor (1)");
  number("--fold-step", flags.fold_step, "Folds between FRI layers (1)");
  number("--log-last-layer", flags.log_last_layer, "Log size of FRI's last layer (0)");
  number("--log-lifting", flags.log_lifting, "Log height of every tree (as needed)");
  text("--preset", "NAME", flags.preset, "SWIRL: app (default), leaf, internal or test");
  number("--log-stack", flags.log_stack, "SWIRL: log stacked height (as fits)");
  text("--params", "FILE", flags.params, "SWIRL: OpenVM's SystemParams, as JSON");
}

void Flags::add_workers() {
  Arguments& given = *action_.arguments;
  number("--workers", given.n_workers, "Workers of a batch (one for each GPU)");
  number("--lanes", given.n_lanes, "Jobs on a worker's device at once (4 on a GPU)");
  text("--schedule", "NAME", given.schedule, "dynamic (default), round-robin, weighted or memory");
}

std::optional<Invocation> parse_arguments(std::span<const Command> commands, int argc,
                                          const char* const* argv) {
  CLI::App program("Gyre proves and verifies STARKs, on a GPU or the CPU.", "gyre");
  program.set_version_flag("--version", "gyre " GYRE_VERSION);
  program.footer(
      "Exit codes: 0 done or accepted; 1 a false proof or trace; 2 a wrong call or input;\n"
      "3 a failed device or too little memory.");
  program.require_subcommand(0, 1);
  std::vector<std::string> shown_names;
  std::optional<Invocation> chosen;
  for (const Command& command : commands) {
    CLI::App& app =
        *program.add_subcommand(std::string(command.name), std::string(command.summary));
    app.footer(fmt::format("Example:\n  gyre {} {}", command.name, command.example));
    if (command.summary.empty()) {
      app.group("");  // That hides it.
    } else {
      shown_names.emplace_back(command.name);
    }
    Flags flags(app);
    command.declare(flags);
    app.callback([&chosen, call = Invocation{command, flags.action()}] { chosen.emplace(call); });
  }
  if (argc > 1 && argv[1][0] != '-' && std::ranges::count(commands, argv[1], &Command::name) == 0) {
    fail_input("there is no command {}{}", quote(argv[1]), suggest(argv[1], shown_names));
  }
  try {
    program.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) fail_input("{}; see --help", error.what());
    program.exit(error);
    return std::nullopt;
  }
  if (!chosen) fail_input("give a command\n\n{}", program.help());
  return chosen;
}

}  // namespace gyre::cli
