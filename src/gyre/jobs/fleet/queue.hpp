#pragma once

// The streams and subjects of docs/reference/queue.md.

#include "gyre/jobs/fleet/connection.hpp"

namespace gyre::jobs {

// One submission of a job. A later one under the same name replaces it.
struct Ticket {
  std::string name;
  uint64_t sequence = 0;

  // The library passes names on without escaping them.
  bool has_sound_name() const;
  bool operator==(const Ticket&) const = default;
};

// What is kept about a ticket.
enum class Topic { kResults, kAttempts };

// A job that this worker holds, until it ends it or fails to renew it.
class Delivery {
 public:
  // Another worker gets the job if this long passes without a renewal.
  static constexpr std::chrono::seconds kLease{15};

  explicit Delivery(NatsMessage message);

  const Ticket& ticket() const { return ticket_; }
  std::string_view text() const { return text_of(message_); }
  std::string folder() const;
  uint64_t number() const { return number_; }  // From 1.
  double waited_seconds() const { return waited_seconds_; }

  // If any of these is lost, the job is delivered again.
  void renew() const;
  void hand_back() const;
  void finish() const;

 private:
  NatsMessage message_;
  Ticket ticket_;
  uint64_t number_ = 0;
  double waited_seconds_ = 0;
};

// One program's part of the queue. Calls wait while the server is away, and threads may share it.
class Queue {
 public:
  // Makes the streams, unless they are there.
  Queue(const std::string& url, std::string program, const std::string& client, const Log& log);

  Connection& connection() { return connection_; }
  // Tries to make them again, since a server may come back without its storage.
  void restore() const { provide(nullptr); }

  Ticket submit(const std::string& name, const std::string& folder, std::string_view text);
  // Returns whether there was such a job.
  bool cancel(const std::string& name);
  // That of the job of this name, if one is waiting or running.
  std::optional<Ticket> ticket_of(const std::string& name);

  void put(Topic topic, const Ticket& ticket, const Json& json);
  // Null if there is none, or if it is no JSON.
  Json get(Topic topic, const Ticket& ticket);
  size_t most_message_bytes() const;

  // Of results as they are put. It misses those that come while the connection is lost.
  Subscription follow_results() const;
  static std::pair<Ticket, Json> result_of(const NatsMessage& message);

  // One thread at a time may take jobs from a subscription.
  Subscription open_jobs();
  // Waits a second at most.
  std::optional<Delivery> take(const Subscription& jobs);

  // A roll call gives what each live worker says of itself.
  std::vector<Json> call_roll() const;
  Subscription open_roll_calls() const;
  void answer(const NatsMessage& roll_call, const Json& description) const;

 private:
  natsStatus provide(jsErrCode* code) const;
  uint64_t publish(const std::string& subject, std::string_view text, const std::string& folder);
  int64_t creation_of_jobs();
  NatsMessage latest(const char* stream, const std::string& subject);
  std::string subject_of(std::string_view family, std::string_view rest) const;
  std::string subject_of(Topic topic, const Ticket& ticket) const;

  std::string program_;
  Connection connection_;
};

}  // namespace gyre::jobs
