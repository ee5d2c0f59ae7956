#pragma once

#include <cstdint>
#include <deque>
#include <list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gyre/base/utility.hpp"

namespace gyre::comm {

// The little of MPI that Gyre uses, from a library that is loaded at run time: Open MPI, or one
// with MPICH's binary interface. No call blocks, so that the caller can give up on a peer and need
// not spin. One thread at a time may call it, and failures are thrown as kDevice.
class Mpi : public Polymorphic {
 public:
  struct Request {
    uint64_t handle = 0;
    std::optional<size_t> n_expected_bytes;  // Of a message that comes in.
  };

  static constexpr size_t kMostMessageBytes = size_t{1} << 30;

  // How many processes mpirun or srun started together with this one. It is 1 without a launcher,
  // and where GYRE_MPI is "off".
  static uint32_t n_launched();
  // Returns once all have called it. GYRE_MPI may name the library.
  static std::unique_ptr<Mpi> start();

  virtual uint32_t rank() const = 0;
  virtual uint32_t size() const = 0;

  // The bytes must stay until the request is done. Messages of one tag keep their order.
  virtual Request send(uint32_t peer, int tag, std::span<const std::byte> bytes) = 0;
  virtual Request receive(uint32_t peer, int tag, std::span<std::byte> bytes) = 0;
  // A request may not be used again once this has returned true.
  virtual bool is_done(Request& request) = 0;
  // The size of the next message that has come.
  virtual std::optional<size_t> peek(uint32_t peer, int tag) = 0;

  // Waits for all the others to call it.
  virtual void finalize() = 0;
};

struct Letter {
  uint32_t peer = 0;
  std::string bytes;
};

// Messages of any length under one tag, for which neither side waits. Each peer's keep their order.
class Mailbox {
 public:
  Mailbox(Mpi& mpi, int tag) : mpi_(mpi), tag_(tag), arriving_(mpi.size()) {}

  void post(Letter letter);
  std::optional<Letter> poll();

  // Moves messages along in both directions.
  void make_progress();
  bool has_unsent() const { return !leaving_.empty(); }

 private:
  struct Transfer {
    std::string bytes;
    Mpi::Request request;
  };

  Mpi& mpi_;
  int tag_;
  std::list<Transfer> leaving_;
  std::vector<std::optional<Transfer>> arriving_;  // By peer.
  std::deque<Letter> arrived_;
};

}  // namespace gyre::comm
