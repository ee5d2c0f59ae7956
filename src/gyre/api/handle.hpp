#pragma once

#include <memory>
#include <utility>

#include "gyre/base/export.hpp"

namespace gyre::detail {

// The base of the public classes whose insides are hidden. Copies share them.
template <class State>
class Handle {
 public:
  Handle(std::shared_ptr<State> state) : state_(std::move(state)) {}

  // For Gyre's own use.
  friend State& state_of(const Handle& handle) { return *handle.state_; }

 private:
  std::shared_ptr<State> state_;
};

struct AirState;
struct CachedState;
struct ColumnsState;
struct DeviceState;
struct KeyState;
struct ProofState;
struct ProverState;
struct StepProverState;

}  // namespace gyre::detail
