#include "gyre/jobs/fleet/connection.hpp"

#include <fmt/core.h>

#include <thread>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/base/utility.hpp"

namespace gyre::jobs {
namespace {

using namespace std::chrono_literals;

constexpr auto kFirstContact = 10s;
constexpr auto kPause = 250ms;
// A connection is given up after two pings without an answer.
constexpr auto kPingInterval = 4000ms;

bool is_passing(natsStatus status, jsErrCode code) {
  return status == NATS_TIMEOUT || status == NATS_NO_RESPONDERS || status == NATS_IO_ERROR ||
         status == NATS_CONNECTION_DISCONNECTED || status == NATS_INSUFFICIENT_BUFFER ||
         code == JSClusterNotAvailErr;
}

}  // namespace

std::string_view text_of(const NatsMessage& message) {
  return {natsMsg_GetData(message.get()),
          static_cast<size_t>(natsMsg_GetDataLength(message.get()))};
}

NatsMessage next_message(const Subscription& subscription, std::chrono::milliseconds patience) {
  natsMsg* message = nullptr;
  natsSubscription_NextMsg(&message, subscription.get(), patience.count());
  return NatsMessage(message);
}

Connection::Connection(const std::string& url, const std::string& name, Log log)
    : shown_url_(printable(url.substr(url.rfind('@') + 1))), log_(std::move(log)) {
  const auto options = options_for(url, name);
  const auto deadline = std::chrono::steady_clock::now() + kFirstContact;
  natsConnection* connection = nullptr;
  natsStatus status = NATS_OK;
  while ((status = natsConnection_Connect(&connection, options.get())) == NATS_NO_SERVER &&
         std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(kPause);
  }
  require(status, "connect");
  connection_.reset(connection);
  jsCtx* jet_stream = nullptr;
  status = natsConnection_JetStream(&jet_stream, connection, nullptr);
  jet_stream_.reset(jet_stream);
  require(status, "use JetStream");
}

Connection::~Connection() {
  give_up();
  jet_stream_.reset();
  connection_.reset();
  // The library's own thread makes the callbacks, of which that is the last.
  while (!is_closed_) std::this_thread::sleep_for(1ms);
}

NatsPointer<natsOptions, natsOptions_Destroy> Connection::options_for(const std::string& url,
                                                                      const std::string& name) {
  natsOptions* options = nullptr;
  require(natsOptions_Create(&options), "start");
  NatsPointer<natsOptions, natsOptions_Destroy> owner(options);
  if (!url.starts_with("nats://") && !url.starts_with("tls://")) {
    fail_input("--queue takes a URL like nats://HOST:PORT or tls://HOST:PORT");
  }
  require(natsOptions_SetURL(options, url.c_str()), "use the URL");
  natsOptions_SetName(options, name.c_str());
  natsOptions_SetMaxReconnect(options, -1);
  natsOptions_SetReconnectWait(options, kPause.count());
  natsOptions_SetPingInterval(options, kPingInterval.count());
  natsOptions_SetSendAsap(options, true);

  // Under the names that NATS's own command reads.
  const std::string authority = environment_or("NATS_CA", "");
  const std::string certificate = environment_or("NATS_CERT", "");
  if (url.starts_with("tls://") || !authority.empty() || !certificate.empty()) {
    require(natsOptions_SetSecure(options, true), "use TLS");
  }
  if (!authority.empty()) {
    require(natsOptions_LoadCATrustedCertificates(options, authority.c_str()), "read NATS_CA");
  }
  if (!certificate.empty()) {
    const std::string key = environment_or("NATS_KEY", "");
    require(natsOptions_LoadCertificatesChain(options, certificate.c_str(), key.c_str()),
            "read NATS_CERT and NATS_KEY");
  }
  if (const std::string file = environment_or("NATS_CREDS", ""); !file.empty()) {
    require(natsOptions_SetUserCredentialsFromFiles(options, file.c_str(), nullptr),
            "read NATS_CREDS");
  }
  if (const std::string user = environment_or("NATS_USER", ""); !user.empty()) {
    const std::string password = environment_or("NATS_PASSWORD", "");
    require(natsOptions_SetUserInfo(options, user.c_str(), password.c_str()), "use NATS_USER");
  }

  natsOptions_SetDisconnectedCB(
      options,
      [](natsConnection* /*connection*/, void* self) {
        const auto& own = *static_cast<Connection*>(self);
        if (!own.has_given_up_)
          own.log_("lost the queue at " + own.shown_url_ + "; waiting for it");
      },
      this);
  natsOptions_SetReconnectedCB(
      options,
      [](natsConnection* /*connection*/, void* self) {
        static_cast<Connection*>(self)->log_("the queue is back");
      },
      this);
  natsOptions_SetErrorHandler(
      options,
      [](natsConnection* connection, natsSubscription* /*subscription*/, natsStatus /*status*/,
         void* self) {
        const char* text = "";
        natsConnection_GetLastError(connection, &text);
        static_cast<Connection*>(self)->log_("the queue says: " + printable(text));
      },
      this);
  natsOptions_SetClosedCB(
      options,
      [](natsConnection* /*connection*/, void* self) {
        static_cast<Connection*>(self)->is_closed_ = true;
      },
      this);
  return owner;
}

bool Connection::is_connected() const {
  return natsConnection_Status(get()) == NATS_CONN_STATUS_CONNECTED;
}

void Connection::require(natsStatus status, std::string_view purpose) const {
  if (status == NATS_OK) return;
  natsStatus latest = NATS_OK;
  const char* detail = nats_GetLastError(&latest);
  std::string_view cause =
      latest == status && detail != nullptr ? detail : natsStatus_GetText(status);
  // It starts with a place in the library's source, and about a URL it may quote a password.
  if (cause.starts_with('(')) cause.remove_prefix(cause.find("): ") + 3);
  if (cause.find('@') != std::string_view::npos) cause = natsStatus_GetText(status);
  fail(ErrorCode::kDevice, "the queue at {}: cannot {}: {}", shown_url_, purpose, printable(cause));
}

natsStatus Connection::patiently(const std::function<natsStatus(jsErrCode* code)>& call) const {
  for (; !has_given_up_; std::this_thread::sleep_for(kPause)) {
    if (natsConnection_IsClosed(get())) return NATS_CONNECTION_CLOSED;
    if (!is_connected()) continue;
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the library takes 0 for none.
    jsErrCode code{};
    const natsStatus status = call(&code);
    if (!is_passing(status, code)) return status;
  }
  return NATS_CONNECTION_CLOSED;
}

Subscription Connection::subscribe(const std::string& subject) const {
  natsSubscription* subscription = nullptr;
  require(natsConnection_SubscribeSync(&subscription, get(), subject.c_str()), "subscribe");
  return Subscription(subscription);
}

}  // namespace gyre::jobs
