#include "gyre/cli/batch/messages.hpp"

#include <bit>

namespace gyre::cli {
namespace {

// In the order of Reply's alternatives.
enum class ReplyKind : uint32_t { kReady, kStageBegun, kDone, kError, kTimedOut };

void write_error(ByteWriter& out, const Error& error) {
  out.u32(static_cast<uint32_t>(error.code()));
  out.u32(error.is_fatal() ? 1 : 0);
  out.string(error.what());
  out.string(error.stage());
  out.string(error.device());
}

Error read_error(ByteReader& in) {
  const auto code = static_cast<ErrorCode>(in.u32());
  const bool is_fatal = in.u32() != 0;
  const std::string message = in.string();
  std::string stage = in.string();
  return (is_fatal ? Error::fatal(message) : Error(code, message))
      .at(std::move(stage), in.string());
}

}  // namespace

void write(ByteWriter& out, const jobs::WorkerTraits& traits) {
  out.string(traits.device);
  out.u64(std::bit_cast<uint64_t>(traits.speed));
  out.u64(traits.free_bytes);
  out.u32(traits.n_slots);
  out.u32(traits.is_cpu ? 1 : 0);
}

jobs::WorkerTraits read_traits(ByteReader& in) {
  return {in.string(), std::bit_cast<double>(in.u64()), in.u64(), in.u32(), in.u32() != 0};
}

void write(ByteWriter& out, const Briefing& briefing) {
  write(out, briefing.plan.traits);
  out.u32(briefing.plan.n_lanes);
  out.u32(briefing.plan.n_threads);
  out.u64(briefing.plan.host_bytes);
  out.list(briefing.sockets, [&](int socket) { out.u32(socket); });
}

Briefing read_briefing(ByteReader& in) {
  return {{read_traits(in), in.u32(), in.u32(), in.u64()},
          in.list([&] { return static_cast<int>(in.u32()); })};
}

void write(ByteWriter& out, const JobLine& line) {
  out.u32(line.number);
  out.string(line.text);
}

JobLine read_line(ByteReader& in) { return {in.u32(), in.string()}; }

void write(ByteWriter& out, const Reply& reply) {
  out.count(reply.index());
  if (const auto* ready = std::get_if<Ready>(&reply)) {
    out.string(ready->description);
    out.list(ready->notes, [&](const std::string& note) { out.string(note); });
  } else if (const auto* stage = std::get_if<StageBegun>(&reply)) {
    out.string(stage->name);
  } else if (const auto* done = std::get_if<Done>(&reply)) {
    out.u32(done->is_skipped ? 1 : 0);
    out.string(done->json);
  } else if (const auto* timed_out = std::get_if<jobs::TimedOut>(&reply)) {
    write_error(out, *timed_out);
  } else {
    write_error(out, std::get<Error>(reply));
  }
}

Reply read_reply(ByteReader& in) {
  switch (static_cast<ReplyKind>(in.u32())) {
    case ReplyKind::kReady: return Ready{in.string(), in.list([&] { return in.string(); })};
    case ReplyKind::kStageBegun: return StageBegun{in.string()};
    case ReplyKind::kDone: return Done{in.u32() != 0, in.string()};
    case ReplyKind::kTimedOut: return jobs::TimedOut(read_error(in));
    default: return read_error(in);
  }
}

}  // namespace gyre::cli
