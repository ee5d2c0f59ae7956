#include "gyre/runtime/devices/records.hpp"

#include "gyre/base/fail.hpp"
#include "gyre/base/numbers.hpp"
#include "gyre/base/text.hpp"
#include "gyre/comm/replay.hpp"

namespace gyre::runtime {
namespace {

struct Request {
  uint32_t number = 0;
  std::filesystem::path record;
};

std::optional<Request> request_in(const char* variable, std::string_view number_name) {
  const std::string text = environment_or(variable, "");
  if (text.empty()) return std::nullopt;
  const size_t colon = text.find(':');
  const std::optional<uint32_t> number = parse_number<uint32_t>(text.substr(0, colon));
  if (!number || colon == std::string::npos) {
    fail_input("{} takes {}:FILE, not {}", variable, number_name, quote(text));
  }
  return Request{*number, text.substr(colon + 1)};
}

std::unique_ptr<Ops> open_again(const Ops& ops) {
  return open_device(ops.name(), {.compilation = Compilation::kNever}).ops;
}

}  // namespace

void record_if_asked(Team& team) {
  if (team.n_ranks() == 1) return;
  const std::optional<Request> request = request_in("GYRE_RECORD", "RANK");
  if (!request) return;
  if (request->number >= team.n_ranks()) {
    fail_input("GYRE_RECORD names rank {}, and the last is {}", request->number,
               team.n_ranks() - 1);
  }
  auto& [device, group] = team.member(request->number);
  group = comm::make_recording_group(std::move(group), *device.ops, open_again(*device.ops),
                                     request->record);
}

std::optional<Team::Member> replay_if_asked(std::string_view choice, const DeviceOptions& options) {
  if (options.n_ranks == 1) return std::nullopt;
  const std::optional<Request> request = request_in("GYRE_REPLAY", "GB_PER_SECOND");
  if (!request) return std::nullopt;
  if (request->number == 0) fail_input("GYRE_REPLAY needs a link of at least 1 GB/s");
  OpenedDevice device = open_device(choice, options);
  std::unique_ptr<Group> group =
      comm::make_replaying_group(*device.ops, open_again(*device.ops), request->record,
                                 {static_cast<double>(request->number)});
  if (group->size() != options.n_ranks) {
    fail_input("GYRE_REPLAY has a record of {} ranks, not {}", group->size(), options.n_ranks);
  }
  device.notes.push_back(
      fmt::format("rank {} works alone, since GYRE_REPLAY is set", group->rank()));
  return Team::Member{std::move(device), std::move(group)};
}

}  // namespace gyre::runtime
