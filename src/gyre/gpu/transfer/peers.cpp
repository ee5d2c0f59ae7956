#include "gyre/base/fail.hpp"
#include "gyre/gpu/gpu_ops.hpp"
#include "gyre/gpu/transfer/peer_probe.hpp"
#include "gyre/gpu/driver/switches.hpp"

namespace gyre::gpu {
namespace {

PeerRoute find_route(Driver& reader, Driver& owner) {
  if (reader.properties().ordinal == owner.properties().ordinal) return {.is_direct = true};
  if (!Switches::from_environment().peer_access) return {.fault = kPeerAccessIsOff};
  if (!reader.reach(owner)) return {};
  // Some drivers break copies into a pool once it is shared, so both are shared before the test.
  owner.reach(reader);
  std::string fault = probe_peer_access(reader, owner);
  return {fault.empty(), std::move(fault)};
}

}  // namespace

const PeerRoute& GpuOps::connect(GpuOps& owner) {
  const int ordinal = owner.driver_->properties().ordinal;
  if (!routes_.contains(ordinal)) routes_.emplace(ordinal, find_route(*driver_, *owner.driver_));
  // The test speaks for the two GPUs, but each of the owner's drivers has to be reached.
  PeerRoute& route = routes_.at(ordinal);
  route.is_direct = route.is_direct && driver_->reach(*owner.driver_);
  return route;
}

void GpuOps::copy_from(Ops& owner, std::span<const RegionCopy> copies) {
  auto* peer = dynamic_cast<GpuOps*>(&owner);
  if (peer == nullptr) {
    fail(ErrorCode::kDevice, "{} cannot read the memory of {}", name(), owner.name());
  }
  if (connect(*peer).is_direct) return copy(copies);
  relay_.copy(*peer->driver_, copies, Relay::Waiter::kHost);
}

void GpuOps::copy_in_order(GpuOps& owner, const uint32_t* from, uint32_t* to, size_t n_words) {
  using enum Driver::Stream;
  Driver& source = *owner.driver_;
  if (connect(owner).is_direct) {
    order_streams(source, kCompute, *driver_, kCompute);
    driver_->copy(to, from, 4 * n_words, kCompute);
  } else {
    order_streams(source, kCompute, source, kCopy);
    const ConstRegion words{from, n_words, {1, 1}, {0, 0}};
    const RegionCopy whole{words, words.packed_at(to)};
    relay_.copy(source, {&whole, 1}, Relay::Waiter::kStream);
  }
  order_streams(*driver_, kCompute, source, kCompute);
}

}  // namespace gyre::gpu
