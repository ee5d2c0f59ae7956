#pragma once

// This folder runs proofs, whatever their protocol. It opens devices (devices/), runs their ranks,
// plans memory, and takes each proof through the same steps: plan, prove, self-check or diagnose.
// A *driver* is one protocol's part in that. Each protocol's folder has its own in driver/.

#include <functional>
#include <span>

#include "gyre/base/stage.hpp"
#include "gyre/protocol/state.hpp"
#include "gyre/runtime/planner.hpp"

namespace gyre::runtime {

// One call on a Prover.
struct Job {
  const Device& device;
  const detail::AirState& air;
  Ranks& ranks;
  const Traces& traces;
  const ProveOptions& options;
};

struct UncheckedProof {
  Proof proof;
  // Throws unless the bytes are a true proof under the key that the prover used. It needs no
  // device, and the AIR must outlive it.
  std::function<void(std::string_view bytes)> verify;
};

// Proves one AIR on one device. Between proofs it keeps its *setup* there: the commitment to the
// fixed columns, and the compiled constraints.
class AirProver : public Polymorphic {
 public:
  // Each of these refuses traces of the wrong shape. Only `prove` reads their values, and it throws
  // kUnsatisfied if they break the AIR.
  virtual ProofShape shape_of(const Device& device, const detail::AirState& air,
                              const Traces& traces, const ProveOptions& options) = 0;
  virtual Key make_key(const Job& job) = 0;
  virtual UncheckedProof prove(const Job& job) = 0;

  // Does ahead of time what it can of the setup with no device. It too reads only the shapes.
  virtual void prepare(const detail::AirState& /*air*/, const Traces& /*traces*/,
                       const ProveOptions& /*options*/) {}

  // After kUnsatisfied, and before the traces are searched for the fault: throws if the fault lies
  // in another of the job's inputs.
  virtual void diagnose(const Job& /*job*/) const {}
};

class Driver : public Polymorphic {
 public:
  // Those of a whole proof, in order, without the ones that come round again and again.
  virtual std::span<const Stage> stages() const = 0;
  // Whether a setup serves traces of one set of heights only.
  virtual bool sets_up_for_heights() const = 0;
  virtual std::unique_ptr<AirProver> make_prover() const = 0;
};

}  // namespace gyre::runtime
