#pragma once

#include <nats/nats.h>

#include <atomic>
#include <chrono>
#include <memory>

#include "gyre/jobs/files/executor.hpp"

namespace gyre::jobs {

template <class Object, void (*kDestroy)(Object*)>
struct Destroyer {
  void operator()(Object* object) const { kDestroy(object); }
};

template <class Object, void (*kDestroy)(Object*)>
using NatsPointer = std::unique_ptr<Object, Destroyer<Object, kDestroy>>;

using NatsMessage = NatsPointer<natsMsg, natsMsg_Destroy>;
using Subscription = NatsPointer<natsSubscription, natsSubscription_Destroy>;

std::string_view text_of(const NatsMessage& message);
// Null if none comes in time.
NatsMessage next_message(const Subscription& subscription, std::chrono::milliseconds patience);

// To a NATS server. It outlasts the server's restarts, and threads may share it.
class Connection : public Immovable {
 public:
  // Throws unless the server answers within some seconds.
  Connection(const std::string& url, const std::string& name, Log log);
  ~Connection();

  natsConnection* get() const { return connection_.get(); }
  jsCtx* jet_stream() const { return jet_stream_.get(); }
  bool is_connected() const;

  // Throws unless the status is good. `purpose` completes "cannot".
  void require(natsStatus status, std::string_view purpose) const;
  // Repeats the call for as long as the server is away, and returns any other status.
  natsStatus patiently(const std::function<natsStatus(jsErrCode* code)>& call) const;
  // Makes those calls throw.
  void give_up() { has_given_up_ = true; }

  Subscription subscribe(const std::string& subject) const;

 private:
  NatsPointer<natsOptions, natsOptions_Destroy> options_for(const std::string& url,
                                                            const std::string& name);

  std::string shown_url_;  // Without credentials.
  Log log_;
  std::atomic<bool> has_given_up_ = false;
  std::atomic<bool> is_closed_ = false;
  NatsPointer<natsConnection, natsConnection_Destroy> connection_;
  NatsPointer<jsCtx, jsCtx_Destroy> jet_stream_;
};

}  // namespace gyre::jobs
