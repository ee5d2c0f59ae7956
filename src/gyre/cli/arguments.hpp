#pragma once

// The command line, parsed but not yet judged. Only arguments.cpp sees the parser, CLI11, which is
// slow to compile.

#include <functional>
#include <memory>
#include <span>

#include "gyre/jobs/air/air_job.hpp"

namespace CLI {
class App;
}  // namespace CLI

namespace gyre::comm {
class Processes;
}  // namespace gyre::comm

namespace gyre::cli {

// What several commands take. A command with flags of its own adds them in a subclass.
struct Arguments {
  bool json = false;
  jobs::AirJob job;     // AIR, TRACES, --output, --key, --protocol and the settings.
  std::string operand;  // PROOF, JOBS or WORKLOAD.

  std::string device = "auto";
  std::optional<uint32_t> n_ranks;
  std::optional<std::string> memory;
  std::optional<std::string> compile;

  std::optional<uint32_t> n_workers;
  std::optional<uint32_t> n_lanes;
  std::optional<std::string> schedule;

  comm::Processes* processes = nullptr;  // Those that a launcher started, if they work together.
};

// A command with its arguments. `run` returns false for a verdict against the inputs, which is exit
// code 1. Any other failure it throws.
struct Action {
  std::shared_ptr<Arguments> arguments;
  std::function<bool()> run;
};

// Declares one command's flags. Each is stored in its target when the command line is parsed.
class Flags {
 public:
  explicit Flags(CLI::App& app) : app_(app) {}

  // Call it first, with the function that carries the command out. Returns the targets.
  template <class Own>
  Own& bind(bool (*run)(const Own&)) {
    const auto own = std::make_shared<Own>();
    action_ = {own, [own, run] { return run(*own); }};
    toggle("--json", own->json, "Print the result as JSON");
    return *own;
  }
  const Action& action() const { return action_; }

  // A name without dashes is that of a positional argument.
  void required(const std::string& name, const std::string& type, std::string& target,
                const std::string& help);
  void text(const std::string& name, const std::string& type, std::optional<std::string>& target,
            const std::string& help);
  void texts(const std::string& name, const std::string& type, std::vector<std::string>& target,
             const std::string& help);
  void number(const std::string& name, std::optional<uint32_t>& target, const std::string& help);
  void toggle(const std::string& name, bool& target, const std::string& help);
  void exclude(const std::string& name, const std::string& other);

  // The flags whose targets are in Arguments.
  void add_air();
  void add_traces();  // With the AIR.
  void add_output(const std::string& type);
  void add_key(const std::string& help);
  void add_device(const std::string& help);
  void add_hardware();  // The device, its ranks and its memory.
  void add_engine();    // Those, and the settings.
  void add_workers();

 private:
  CLI::App& app_;
  Action action_;
};

struct Command {
  std::string_view name;
  void (*declare)(Flags& flags);
  std::string_view summary;  // Empty for a command that only Gyre itself starts.
  std::string_view example;
  bool runs_together = false;  // Whether the processes of one mpirun or srun share its work.
};

struct Invocation {
  const Command& command;
  Action action;
};

// Nothing, if it has printed the help or the version. Throws kInvalidInput for a wrong call.
std::optional<Invocation> parse_arguments(std::span<const Command> commands, int argc,
                                          const char* const* argv);

}  // namespace gyre::cli
