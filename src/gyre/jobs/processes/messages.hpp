#pragma once

// What the processes of a batch say to each other, in CBOR, which unlike JSON takes paths of any
// bytes. All of them run the same program, so the messages have no versions.

#include <chrono>
#include <nlohmann/json.hpp>
#include <optional>

#include "gyre/io/byte_source.hpp"
#include "gyre/jobs/files/job_kind.hpp"

template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& out, const std::optional<T>& value) {
    if (value) out = *value;
  }
  static void from_json(const json& in, std::optional<T>& value) {
    if (!in.is_null()) value = in.get<T>();
  }
};

// A member that is left out would silently not arrive, so the binding refuses to compile without
// it.
#define GYRE_MESSAGE(Type, ...)                                        \
  NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Type, __VA_ARGS__)                \
  /* NOLINTNEXTLINE(misc-use-internal-linkage): headers use it too. */ \
  inline void lists_every_member(const Type& value) {                  \
    [[maybe_unused]] const auto& [__VA_ARGS__] = value;                \
  }

namespace gyre {
GYRE_MESSAGE(DeviceOptions, memory_bytes, compilation, n_ranks, tier)
}  // namespace gyre

namespace gyre::jobs {

GYRE_MESSAGE(WorkerTraits, device, speed, free_bytes, n_slots, is_cpu, host_bytes)
GYRE_MESSAGE(WorkerSpec, traits, n_lanes, n_threads, most_host_bytes)
GYRE_MESSAGE(FileJob, body, outputs, inputs, trace_folders, knows_all_inputs, trace_bytes, roots)
GYRE_MESSAGE(Failure, code, message, stage, device, is_fatal, is_timeout)
GYRE_MESSAGE(Reply, failure, is_skipped, text, notes)

using Message = nlohmann::json;

std::string encode(const Message& message);
Message decode(std::string_view bytes);

// One end of a socket pair between a batch and a worker process, which carries whole messages.
class Socket {
 public:
  explicit Socket(int number);
  static std::pair<Socket, Socket> make_pair();

  int number() const { return descriptor_->number(); }

  // If the other end is closed it does nothing, and the next `receive` says so.
  void send(const Message& message) const;
  // Null once the other end is closed.
  Message receive() const;

  // Whether a message comes, or the other end closes, in time.
  bool wait_until(std::chrono::steady_clock::time_point deadline) const;

 private:
  bool fill(std::string& bytes) const;

  std::unique_ptr<io::Descriptor> descriptor_;
};

}  // namespace gyre::jobs
