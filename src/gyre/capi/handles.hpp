#pragma once

// The insides of the C interface's handles, and the conversions between its structs and C++'s.

#include <bit>

#include "gyre/api/prover.hpp"
#include "gyre/base/utility.hpp"
#include "gyre/capi/boundary.hpp"
#include "gyre/capi/channel.h"
#include "gyre/capi/prover.h"
#include "gyre/capi/witness.h"
#include "gyre/circle/channel.hpp"
#include "gyre/witness/program.hpp"

struct gyre_device {
  gyre::Device value;
  // What `info` points to.
  std::string name;
  std::string description;
  std::vector<const char*> notes;
  gyre_device_info info;
};

struct gyre_air {
  gyre::Air value;
};

struct gyre_traces {
  gyre::Traces value;
};

struct gyre_prover {
  gyre::Prover value;
};

struct gyre_cached {
  gyre::CachedColumns value;
  std::vector<gyre_digest> roots;
};

struct gyre_proof {
  gyre::Proof value;
};

struct gyre_key {
  gyre::Key value;
};

struct gyre_channel {
  gyre::circle::Channel value;
};

namespace gyre::capi {

inline Digest from_c(const gyre_digest& digest) { return std::bit_cast<Digest>(digest); }
inline gyre_digest to_c(const Digest& digest) { return std::bit_cast<gyre_digest>(digest); }

// Refuses a coordinate that is not canonical.
QM31 from_c(const gyre_qm31& value);
inline gyre_qm31 to_c(const QM31& value) { return std::bit_cast<gyre_qm31>(value); }

TraceView from_c(const gyre_trace_view* given);
gyre_trace_view to_c(const TraceView& view);

// Null gives the defaults.
circle::Settings from_c(const gyre_circle_settings* given);
gyre_circle_settings to_c(const circle::Settings& settings);

ProveOptions prove_options_of(const gyre_prove_options* given);
// From OpenVM's SystemParams.
swirl::Params params_of(const char* json, const char* name);

// For `ProveOptions::on_stage`. It throws kCancelled when the callback asks.
std::function<void(std::string_view stage)> from_c(const gyre_progress& progress);

inline std::optional<Key> from_c(const gyre_key* key) {
  return key == nullptr ? std::nullopt : std::optional(key->value);
}

inline gyre_protocol to_c(Protocol protocol) {
  return protocol == Protocol::kCircle ? GYRE_PROTOCOL_CIRCLE : GYRE_PROTOCOL_SWIRL;
}

template <class To, class From>
std::vector<To> copy_of(const From* items, size_t count, const char* name) {
  return map_vector(span_of(items, count, name), [](From item) { return std::bit_cast<To>(item); });
}

witness::Witness from_c(const gyre_witness& given);

template <class T>
auto list_from_c(const T* items, size_t count, const char* name) {
  return map_vector(span_of(items, count, name), [&](const T& item) { return from_c(item); });
}

template <class T>
auto list_to_c(const std::vector<T>& items) {
  return map_vector(items, [&](const T& item) { return to_c(item); });
}

// Refuses a name that is there already, so that no caller's entry is dropped.
template <class Map>
void add_entry(Map& map, std::string_view name, typename Map::mapped_type value) {
  if (!map.emplace(name, std::move(value)).second) refuse_repeated(name);
}

PublicValues public_values_of(const gyre_public_value* values, size_t count);

// For the caller to free.
gyre_statement* new_statement(Statement statement);
gyre_report* new_report(ProveReport report);

// Hands the caller a result, and its report if that is wanted: both or neither.
template <class Handle>
void give_with_report(Handle*& result, Handle value, gyre_report** wanted, ProveReport report) {
  auto owned = std::make_unique<Handle>(std::move(value));
  if (wanted != nullptr) *wanted = new_report(std::move(report));
  result = owned.release();
}

DeviceOptions device_options_of(const gyre_device_options* given);

}  // namespace gyre::capi
