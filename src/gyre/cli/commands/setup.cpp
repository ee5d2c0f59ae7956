#include "gyre/cli/commands/setup.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "gyre/runtime/processes.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/cli/launch.hpp"
#include "gyre/cli/terminal/output.hpp"
#include "gyre/io/file.hpp"

namespace gyre::cli {
namespace {

size_t parse_size(const std::string& text) {
  const std::map<std::string, double> units = {
      {"", 1},      {"b", 1},        {"kb", 1e3},     {"mb", 1e6},     {"gb", 1e9},
      {"tb", 1e12}, {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}, {"tib", 0x1p40}};
  double number = 0;
  const char* end = text.data() + text.size();
  std::string unit(std::from_chars(text.data(), end, number, std::chars_format::fixed).ptr, end);
  std::erase(unit, ' ');
  for (char& letter : unit)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  const double bytes = units.contains(unit) ? number * units.at(unit) : 0;
  if (!std::isfinite(bytes) || bytes < 1 || bytes >= 0x1p63) {
    fail_input("--memory takes bytes or a size like 6GiB or 3.5GB, not {}", quote(text));
  }
  return static_cast<size_t>(bytes);
}

Compilation compilation_named(const std::string& name) {
  if (name == "background") return Compilation::kInBackground;
  if (name == "first") return Compilation::kBeforeUse;
  if (name == "never") return Compilation::kNever;
  fail_input("--compile takes background, first or never, not {}", quote(name));
}

void require_flags_of(Protocol protocol, const SettingsFlags& flags) {
  const auto require = [&](Protocol owner, std::string_view name, const auto& flag) {
    if (flag && owner != protocol) {
      fail_input("{} is a setting of {}, and the protocol is {}", name, protocol_name(owner),
                 protocol_name(protocol));
    }
  };
  require(Protocol::kCircle, "--hash", flags.hash);
  require(Protocol::kCircle, "--pow-bits", flags.pow_bits);
  require(Protocol::kCircle, "--queries", flags.n_queries);
  require(Protocol::kCircle, "--log-blowup", flags.log_blowup);
  require(Protocol::kCircle, "--fold-step", flags.fold_step);
  require(Protocol::kCircle, "--log-last-layer", flags.log_last_layer);
  require(Protocol::kCircle, "--log-lifting", flags.log_lifting);
  require(Protocol::kSwirl, "--preset", flags.preset);
  require(Protocol::kSwirl, "--log-stack", flags.log_stack);
  require(Protocol::kSwirl, "--params", flags.params);
}

swirl::Settings swirl_settings_from(const SettingsFlags& flags) {
  swirl::Settings settings{.log_stacked_height = flags.log_stack};
  if (flags.preset) settings.preset = swirl::preset_named(*flags.preset);
  if (flags.params) {
    if (flags.preset || flags.log_stack) {
      fail_input("--params gives every setting, so leave out --preset and --log-stack");
    }
    settings.params = swirl::load_params(*flags.params);
  }
  return settings;
}

}  // namespace

AirOptions air_options(const Arguments& arguments) {
  AirOptions options;
  if (arguments.protocol) options.protocol = protocol_named(*arguments.protocol);
  return options;
}

circle::Settings settings_from(const SettingsFlags& flags, circle::Settings base) {
  if (flags.hash) base.hash = circle::hash_named(*flags.hash);
  base.pow_bits = flags.pow_bits.value_or(base.pow_bits);
  base.n_queries = flags.n_queries.value_or(base.n_queries);
  base.log_blowup = flags.log_blowup.value_or(base.log_blowup);
  base.fold_step = flags.fold_step.value_or(base.fold_step);
  base.log_last_layer = flags.log_last_layer.value_or(base.log_last_layer);
  if (flags.log_lifting) base.log_lifting = flags.log_lifting;
  base.validate();
  if (flags.n_queries) base.require_number_of_queries();
  return base;
}

ProveOptions options_from(const SettingsFlags& flags, Protocol protocol) {
  require_flags_of(protocol, flags);
  return {.circle = settings_from(flags, ProveOptions{}.circle),
          .swirl = swirl_settings_from(flags)};
}

bool flags_agree(const SettingsFlags& flags, const Statement& pinned) {
  if (pinned.protocol == Protocol::kCircle)
    return settings_from(flags, pinned.circle) == pinned.circle;
  const swirl::Settings given = swirl_settings_from(flags);
  const swirl::Params& params = pinned.swirl;
  return given.params.value_or(params) == params &&
         flags.log_stack.value_or(params.log_stacked_height) == params.log_stacked_height &&
         (!flags.preset || swirl::preset_of(params) == given.preset);
}

ProveOptions settings_and_key(const Arguments& arguments, const Air& air) {
  ProveOptions options = options_from(arguments.settings, air.protocol());
  if (arguments.key) {
    const Key key = Key::load(*arguments.key);
    if (!flags_agree(arguments.settings, key.statement())) {
      fail_input("the flags differ from the settings that {} pins; leave them out",
                 io::display(*arguments.key));
    }
    options.key = key;
  }
  return options;
}

DeviceOptions device_options(const Arguments& arguments, Compilation by_default) {
  DeviceOptions options{.compilation =
                            arguments.compile ? compilation_named(*arguments.compile) : by_default};
  options.n_ranks = arguments.n_ranks.value_or(1);
  if (arguments.memory) options.memory_bytes = parse_size(*arguments.memory);
  return options;
}

WorkerOptions worker_options(const Arguments& arguments, Compilation by_default) {
  return {device_options(arguments, by_default), arguments.n_workers, arguments.n_lanes};
}

Schedule schedule_of(const Arguments& arguments) {
  const std::string name = arguments.schedule.value_or("dynamic");
  if (name == "dynamic") return Schedule::kDynamic;
  if (name == "round-robin") return Schedule::kRoundRobin;
  if (name == "weighted") return Schedule::kWeighted;
  if (name == "memory") return Schedule::kMemory;
  fail_input("--schedule takes dynamic, round-robin, weighted or memory, not {}", quote(name));
}

Device open_device(const Arguments& arguments, Compilation by_default) {
  const DeviceOptions options = device_options(arguments, by_default);
  Device device = arguments.processes == nullptr
                      ? Device::open(arguments.device, options)
                      : detail::open_device(*arguments.processes, arguments.device, options);
  if (!is_first_process(arguments)) return device;
  log(fmt::format("using {} ({})", device.name(), device.description()));
  for (const std::string& note : device.notes()) log(note);
  return device;
}

Device open_device_for(const Arguments& arguments, const Air& air, const Traces& traces,
                       const ProveOptions& options) {
  constexpr Compilation kWhen = Compilation::kInBackground;
  Arguments chosen = arguments;
  if (arguments.device == "auto" && !arguments.n_ranks && arguments.processes == nullptr) {
    chosen.n_ranks =
        best_n_ranks(arguments.device, device_options(arguments, kWhen), air, traces, options);
  }
  return open_device(chosen, kWhen);
}

}  // namespace gyre::cli
