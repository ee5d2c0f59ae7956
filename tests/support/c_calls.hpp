#pragma once

#include <gmock/gmock.h>

#include <string>

#include "gyre/gyre.h"

namespace gyre::capi {

// An AIR with fixed and cached columns and lookups, and its keys and proofs under both protocols.
inline std::string stored(const std::string& name) { return "tests/stored/v1/" + name; }

// Frees what the library writes through `out()`.
template <class T, void (*kFree)(T*)>
class Owned {
 public:
  Owned() = default;
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() { kFree(pointer_); }

  T** out() {
    kFree(std::exchange(pointer_, nullptr));
    return &pointer_;
  }
  operator T*() const { return pointer_; }
  T* operator->() const { return pointer_; }

 private:
  T* pointer_ = nullptr;
};

using OwnedAir = Owned<gyre_air, gyre_air_free>;
using OwnedChannel = Owned<gyre_channel, gyre_channel_free>;
using OwnedDevice = Owned<gyre_device, gyre_device_free>;
using OwnedKey = Owned<gyre_key, gyre_key_free>;
using OwnedProof = Owned<gyre_proof, gyre_proof_free>;
using OwnedProver = Owned<gyre_prover, gyre_prover_free>;
using OwnedTraces = Owned<gyre_traces, gyre_traces_free>;

// Ends the test, with the library's message, unless the call succeeded.
inline void ok(gyre_status status) {
  if (status != GYRE_OK) throw std::runtime_error(gyre_last_error()->message);
}

MATCHER_P2(FailsWith, status, text, "") {
  const gyre_error& error = *gyre_last_error();
  *result_listener << "with the message: " << error.message;
  return arg == static_cast<gyre_status>(status) && error.status == arg &&
         std::string_view(error.message).find(text) != std::string_view::npos;
}

template <class Handle>
std::string bytes_from(gyre_status (*get)(const Handle*, gyre_bytes*),
                       std::type_identity_t<const Handle*> handle) {
  gyre_bytes bytes;
  ok(get(handle, &bytes));
  std::string copy(bytes.data, bytes.size);
  gyre_bytes_free(&bytes);
  return copy;
}

// All that a proof of the stored AIR needs, with the stored key's settings.
struct StoredCase {
  OwnedDevice device;
  OwnedAir air;
  OwnedTraces traces;
  OwnedProver prover;
  OwnedKey key;
  gyre_prove_options options{.struct_size = sizeof options, .reveal = 1};

  StoredCase(const char* choice, const std::string& protocol) {
    const gyre_air_options air_options{
        .struct_size = sizeof air_options,
        .protocol = protocol == "circle" ? GYRE_PROTOCOL_CIRCLE : GYRE_PROTOCOL_SWIRL};
    ok(gyre_device_open(choice, nullptr, device.out()));
    ok(gyre_air_load(stored("air.json").c_str(), &air_options, air.out()));
    ok(gyre_traces_load(air, stored("traces").c_str(), traces.out()));
    ok(gyre_prover_new(device, air, prover.out()));
    ok(gyre_key_load(stored(protocol + ".key").c_str(), key.out()));
    options.key = key;
  }

  gyre_status try_to_prove() const {
    OwnedProof proof;
    return gyre_prove(prover, traces, &options, proof.out(), nullptr);
  }

  std::string proof_bytes() const {
    OwnedProof proof;
    ok(gyre_prove(prover, traces, &options, proof.out(), nullptr));
    return bytes_from(gyre_proof_bytes, proof);
  }
};

}  // namespace gyre::capi
