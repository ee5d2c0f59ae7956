#include "gyre/jobs/fleet/queue.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <thread>

#include "gyre/base/fail.hpp"

namespace gyre::jobs {
namespace {

using namespace std::chrono_literals;
using Nanoseconds = std::chrono::nanoseconds;

constexpr const char* kJobs = "GYRE_JOBS";
constexpr const char* kResults = "GYRE_RESULTS";
constexpr const char* kFolderHeader = "Gyre-Folder";
constexpr auto kResultsAge = 7 * 24h;
constexpr auto kRollCall = 400ms;
constexpr auto kLongestTake = 1000ms;

std::string_view take_last_token(std::string_view& subject) {
  const size_t dot = subject.rfind('.');
  const std::string_view token = subject.substr(dot + 1);
  subject = subject.substr(0, dot);
  return token;
}

Json json_of(const NatsMessage& message) {
  try {
    // Ours bounds the depth.
    io::parse_json(text_of(message), "a message");
    return Json::parse(text_of(message));
  } catch (const std::exception&) {
    return {};
  }
}

// An operator may have changed one that is there, as by giving it replicas.
natsStatus add_unless_there(jsCtx* jet_stream, jsStreamConfig& config, jsErrCode* code) {
  jsStreamInfo* info = nullptr;
  const natsStatus status = js_GetStreamInfo(&info, jet_stream, config.Name, nullptr, code);
  jsStreamInfo_Destroy(info);
  return status == NATS_NOT_FOUND ? js_AddStream(nullptr, jet_stream, &config, nullptr, code)
                                  : status;
}

}  // namespace

bool Ticket::has_sound_name() const {
  constexpr size_t kMostBytes = 128;
  constexpr const char* kAllowed =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-";
  return name.size() <= kMostBytes && name.find_first_not_of(kAllowed) == std::string::npos;
}

Delivery::Delivery(NatsMessage message) : message_(std::move(message)) {
  jsMsgMetaData* data = nullptr;
  if (natsMsg_GetMetaData(&data, message_.get()) != NATS_OK) {
    fail(ErrorCode::kDevice, "the queue delivered a message that is no job");
  }
  const NatsPointer<jsMsgMetaData, jsMsgMetaData_Destroy> owner(data);
  std::string_view subject = natsMsg_GetSubject(message_.get());
  ticket_ = {std::string(take_last_token(subject)), data->Sequence.Stream};
  number_ = data->NumDelivered;
  const std::chrono::duration<double> waited =
      std::chrono::system_clock::now().time_since_epoch() - Nanoseconds(data->Timestamp);
  waited_seconds_ = std::max(waited.count(), 0.0);
}

std::string Delivery::folder() const {
  const char* folder = "";
  return natsMsgHeader_Get(message_.get(), kFolderHeader, &folder) == NATS_OK ? folder : "";
}

void Delivery::renew() const { natsMsg_InProgress(message_.get(), nullptr); }
// The delay lets another worker ask first.
void Delivery::hand_back() const { natsMsg_NakWithDelay(message_.get(), 500, nullptr); }
void Delivery::finish() const { natsMsg_Ack(message_.get(), nullptr); }

Queue::Queue(const std::string& url, std::string program, const std::string& client, const Log& log)
    : program_(std::move(program)), connection_(url, client, log) {
  // A server that has just started may not answer for JetStream yet. And of clients that add the
  // same stream at once it may refuse all but the first, whose stream the next try finds.
  natsStatus status = provide(nullptr);
  for (int i = 0; i < 10 && (status == NATS_NO_RESPONDERS || status == NATS_ERR); ++i) {
    std::this_thread::sleep_for(200ms);
    status = provide(nullptr);
  }
  connection_.require(status, "make its streams, which needs JetStream (-js)");
}

natsStatus Queue::provide(jsErrCode* code) const {
  jsStreamConfig jobs;
  jsStreamConfig_Init(&jobs);
  jsStreamConfig results = jobs;

  std::array job_subjects{"gyre.jobs.*.*"};
  jobs.Name = kJobs;
  jobs.Subjects = job_subjects.data();
  jobs.SubjectsLen = job_subjects.size();
  jobs.Retention = js_WorkQueuePolicy;
  jobs.MaxMsgsPerSubject = 1;

  std::array result_subjects{"gyre.results.*.*.*", "gyre.attempts.*.*.*"};
  results.Name = kResults;
  results.Subjects = result_subjects.data();
  results.SubjectsLen = result_subjects.size();
  results.MaxMsgsPerSubject = 1;
  results.MaxAge = Nanoseconds(kResultsAge).count();

  const std::string filter = subject_of("jobs", "*");
  jsConsumerConfig workers;
  jsConsumerConfig_Init(&workers);
  workers.Durable = program_.c_str();
  workers.FilterSubject = filter.c_str();
  workers.AckPolicy = js_AckExplicit;
  workers.AckWait = Nanoseconds(Delivery::kLease).count();
  workers.MaxAckPending = 1 << 20;
  workers.MaxWaiting = 1 << 16;

  jsCtx* jet_stream = connection_.jet_stream();
  for (jsStreamConfig* stream : {&jobs, &results}) {
    if (const natsStatus status = add_unless_there(jet_stream, *stream, code); status != NATS_OK) {
      return status;
    }
  }
  jsConsumerInfo* info = nullptr;
  const natsStatus status =
      js_GetConsumerInfo(&info, jet_stream, kJobs, workers.Durable, nullptr, code);
  jsConsumerInfo_Destroy(info);
  return status == NATS_NOT_FOUND
             ? js_AddConsumer(nullptr, jet_stream, kJobs, &workers, nullptr, code)
             : status;
}

std::string Queue::subject_of(std::string_view family, std::string_view rest) const {
  return fmt::format("gyre.{}.{}.{}", family, program_, rest);
}

std::string Queue::subject_of(Topic topic, const Ticket& ticket) const {
  return subject_of(topic == Topic::kResults ? "results" : "attempts",
                    fmt::format("{}.{}", ticket.name, ticket.sequence));
}

uint64_t Queue::publish(const std::string& subject, std::string_view text,
                        const std::string& folder) {
  natsMsg* message = nullptr;
  connection_.require(natsMsg_Create(&message, subject.c_str(), nullptr, text.data(),
                                     static_cast<int>(text.size())),
                      "make a message");
  const NatsMessage owner(message);
  if (!folder.empty()) natsMsgHeader_Set(message, kFolderHeader, folder.c_str());
  jsPubAck* receipt = nullptr;
  const auto call = [&](jsErrCode* code) {
    const natsStatus status =
        js_PublishMsg(&receipt, connection_.jet_stream(), message, nullptr, code);
    if (status == NATS_NO_RESPONDERS) provide(nullptr);  // The server may have lost its storage.
    return status;
  };
  connection_.require(connection_.patiently(call), "store a message");
  return NatsPointer<jsPubAck, jsPubAck_Destroy>(receipt)->Sequence;
}

NatsMessage Queue::latest(const char* stream, const std::string& subject) {
  natsMsg* message = nullptr;
  const natsStatus status = connection_.patiently([&](jsErrCode* code) {
    return js_GetLastMsg(&message, connection_.jet_stream(), stream, subject.c_str(), nullptr,
                         code);
  });
  if (status != NATS_NOT_FOUND) connection_.require(status, "look a message up");
  return NatsMessage(message);
}

Ticket Queue::submit(const std::string& name, const std::string& folder, std::string_view text) {
  // A header would lose these.
  if (folder.find_first_of("\r\n") != std::string::npos || folder.ends_with(' ')) {
    fail_input(
        "a job for a queue cannot be in a folder whose name has a line break, or ends in a space");
  }
  return {name, publish(subject_of("jobs", name), text, folder)};
}

// Not by purging its subject, after which NATS 2.9 delivers none of the other jobs.
bool Queue::cancel(const std::string& name) {
  for (std::optional<Ticket> ticket; (ticket = ticket_of(name));) {
    const natsStatus status = connection_.patiently([&](jsErrCode* code) {
      return js_DeleteMsg(connection_.jet_stream(), kJobs, ticket->sequence, nullptr, code);
    });
    if (status == NATS_OK) return true;
    // Otherwise it has ended or been replaced meanwhile.
    if (ticket_of(name) == ticket) connection_.require(status, "cancel a job");
  }
  return false;
}

std::optional<Ticket> Queue::ticket_of(const std::string& name) {
  const NatsMessage job = latest(kJobs, subject_of("jobs", name));
  return job ? std::optional(Ticket{name, natsMsg_GetSequence(job.get())}) : std::nullopt;
}

void Queue::put(Topic topic, const Ticket& ticket, const Json& json) {
  publish(subject_of(topic, ticket), json_line(json), "");
}

Json Queue::get(Topic topic, const Ticket& ticket) {
  const NatsMessage message = latest(kResults, subject_of(topic, ticket));
  // A stream of jobs that has been made again counts from 1 again.
  const bool is_of_this_job = message && natsMsg_GetTime(message.get()) >= creation_of_jobs();
  return is_of_this_job ? json_of(message) : Json();
}

int64_t Queue::creation_of_jobs() {
  jsStreamInfo* info = nullptr;
  const auto call = [&](jsErrCode* code) {
    return js_GetStreamInfo(&info, connection_.jet_stream(), kJobs, nullptr, code);
  };
  connection_.require(connection_.patiently(call), "look its stream up");
  return NatsPointer<jsStreamInfo, jsStreamInfo_Destroy>(info)->Created;
}

size_t Queue::most_message_bytes() const { return natsConnection_GetMaxPayload(connection_.get()); }

Subscription Queue::follow_results() const {
  return connection_.subscribe(subject_of("results", "*.*"));
}

std::pair<Ticket, Json> Queue::result_of(const NatsMessage& message) {
  std::string_view subject = natsMsg_GetSubject(message.get());
  const std::string_view digits = take_last_token(subject);
  Ticket ticket{std::string(take_last_token(subject))};
  std::from_chars(digits.data(), digits.data() + digits.size(), ticket.sequence);
  return {ticket, json_of(message)};
}

Subscription Queue::open_jobs() {
  jsSubOptions options;
  jsSubOptions_Init(&options);
  options.Stream = kJobs;
  options.Consumer = program_.c_str();
  natsSubscription* subscription = nullptr;
  const auto call = [&](jsErrCode* code) {
    return js_PullSubscribe(&subscription, connection_.jet_stream(),
                            subject_of("jobs", "*").c_str(), program_.c_str(), nullptr, &options,
                            code);
  };
  connection_.require(connection_.patiently(call), "ask for jobs");
  return Subscription(subscription);
}

std::optional<Delivery> Queue::take(const Subscription& jobs) {
  if (natsConnection_IsClosed(connection_.get())) {
    connection_.require(NATS_CONNECTION_CLOSED, "ask for jobs");
  }
  natsMsgList list{};
  const natsStatus status =
      connection_.is_connected()
          ? natsSubscription_Fetch(&list, jobs.get(), 1, kLongestTake.count(), nullptr)
          : NATS_CONNECTION_DISCONNECTED;
  if (status == NATS_OK && list.Count == 1) {
    NatsMessage message(std::exchange(list.Msgs[0], nullptr));
    natsMsgList_Destroy(&list);
    return Delivery(std::move(message));
  }
  if (status != NATS_TIMEOUT) std::this_thread::sleep_for(100ms);
  return std::nullopt;
}

std::vector<Json> Queue::call_roll() const {
  natsInbox* inbox = nullptr;
  connection_.require(natsInbox_Create(&inbox), "call the roll");
  const NatsPointer<natsInbox, natsInbox_Destroy> owner(inbox);
  const Subscription answers = connection_.subscribe(inbox);
  natsConnection_PublishRequest(connection_.get(), subject_of("workers", "roll").c_str(), inbox, "",
                                0);
  std::vector<Json> workers;
  while (const NatsMessage message = next_message(answers, kRollCall)) {
    if (Json worker = json_of(message); worker.is_object()) workers.push_back(std::move(worker));
  }
  return workers;
}

Subscription Queue::open_roll_calls() const {
  return connection_.subscribe(subject_of("workers", "roll"));
}

void Queue::answer(const NatsMessage& roll_call, const Json& description) const {
  if (const char* inbox = natsMsg_GetReply(roll_call.get())) {
    natsConnection_PublishString(connection_.get(), inbox, json_line(description).c_str());
  }
}

}  // namespace gyre::jobs
