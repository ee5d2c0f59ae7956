#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "gyre/base/utility.hpp"
#include "gyre/math/matrix_view.hpp"

namespace gyre {

// One rank's link to the ranks that make a proof with it. Every rank makes the same calls in the
// same order. A call throws kDevice once a peer has aborted, or has been silent for too long.
class Group : public Polymorphic {
 public:
  // Memory of the rank's own device, and the other rank that it goes to or comes from.
  struct Send {
    uint32_t peer = 0;
    ConstRegion region{};
  };
  struct Receive {
    uint32_t peer = 0;
    Region region{};
  };

  // The work that may run beside an exchange. It reads no region that is received, and writes none
  // that moves.
  struct Overlap {
    // Queues some during the exchange, without calling the group.
    std::function<void()> meanwhile = [] {};
    // Whether all that was queued since the last exchange is such work too.
    bool has_begun = false;
  };

  virtual uint32_t size() const = 0;
  virtual uint32_t rank() const = 0;

  // Every rank's words, in order of rank. They are in host memory, and equally many. Callers add
  // field elements themselves, since no transport's sum is modular.
  virtual std::vector<uint32_t> all_gather(std::span<const uint32_t> words) = 0;

  // The k-th region sent to a peer lands in the k-th that it receives from this rank, which has the
  // same shape. It takes effect in the order of the device's work, but for the overlap.
  virtual void exchange(std::span<const Send> sends, std::span<const Receive> receives,
                        const Overlap& overlap) = 0;

  // Called by a rank that failed, so that its peers stop waiting for it.
  virtual void abort() noexcept = 0;
  // Forgets an abort, if it can. No rank of this process is inside a call.
  virtual void recover() noexcept {}
};

}  // namespace gyre
