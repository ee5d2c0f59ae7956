#include "gyre/air/builder/air_draft.hpp"
#include "gyre/air/parse/air_file.hpp"
#include "gyre/air/traces/trace_files.hpp"
#include "gyre/io/file.hpp"
#include "gyre/protocol/choice.hpp"

namespace gyre {
namespace {

Air air_of(air::Definition definition, const AirOptions& options) {
  const Protocol protocol = options.protocol.value_or(definition.protocol);
  return {std::make_shared<detail::AirState>(std::move(definition), proof_system_of(protocol),
                                             options)};
}

}  // namespace

Air Air::load(const std::filesystem::path& path, const AirOptions& options) {
  return air_of(air::load_air(path), options);
}

Air Air::parse(std::string_view json, const AirOptions& options) {
  return air_of(air::parse_air(json, "the AIR", ""), options);
}

Air AirBuilder::build(const AirOptions& options) const {
  return air_of(air::parse_air(to_json(), "the built AIR", state_of(*this).folder), options);
}

Protocol Air::protocol() const { return state_of(*this).system.traits.protocol; }

Traces load_traces(const Air& air, const std::filesystem::path& folder) {
  const auto files = std::make_shared<const air::TraceFiles>(
      air::read_traces(state_of(air).definition, folder, modulus_of(state_of(air).field())));
  Traces traces{.public_values = files->public_values};
  for (const auto& [name, file] : files->tables) {
    const TraceView view{.data = file.values.data(),
                         .n_rows = file.values.n_rows(),
                         .n_columns = file.values.n_columns(),
                         .known_canonical = true};
    traces.tables[name] = {view, files, io::display(file.path)};
  }
  return traces;
}

PublicValues load_public_values(const Air& air, const std::filesystem::path& path) {
  return air::read_public_values(state_of(air).definition, path, modulus_of(state_of(air).field()));
}

ProveOptions protocol::options_from(const SettingsFlags& flags, Protocol protocol,
                                    ProveOptions base) {
  for (const Protocol other : kProtocols) {
    const std::optional<std::string_view> flag = proof_system_of(other).first_flag(flags);
    if (flag && other != protocol) {
      fail_input("{} is a setting of {}, and the protocol is {}", *flag, protocol_name(other),
                 protocol_name(protocol));
    }
  }
  proof_system_of(protocol).apply(flags, base);
  return base;
}

}  // namespace gyre
