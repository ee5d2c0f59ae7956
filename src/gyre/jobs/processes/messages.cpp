#include "gyre/jobs/processes/messages.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "gyre/base/bytes.hpp"

namespace gyre::jobs {

std::string encode(const Message& message) {
  std::string bytes;
  Message::to_cbor(message, bytes);
  return bytes;
}

Message decode(std::string_view bytes) { return Message::from_cbor(bytes); }

Socket::Socket(int number)
    : descriptor_(std::make_unique<io::Descriptor>(number, "use", "a worker's socket")) {}

std::pair<Socket, Socket> Socket::make_pair() {
  int ends[2];
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    fail(ErrorCode::kDevice, "cannot make a socket for a worker process: {}",
         std::generic_category().message(errno));
  }
  return {Socket(ends[0]), Socket(ends[1])};
}

void Socket::send(const Message& message) const {
  ByteWriter frame;
  frame.string(encode(message));
  for (std::string_view rest = frame.bytes(); !rest.empty();) {
    const ssize_t n_sent = ::send(number(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (n_sent < 0 && errno != EINTR) return;
    if (n_sent > 0) rest.remove_prefix(n_sent);
  }
}

bool Socket::fill(std::string& bytes) const {
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t n_read = ::recv(number(), &bytes[done], bytes.size() - done, 0);
    if (n_read == 0 || (n_read < 0 && errno != EINTR)) return false;
    if (n_read > 0) done += n_read;
  }
  return true;
}

Message Socket::receive() const {
  std::string bytes(sizeof(uint32_t), '\0');
  if (!fill(bytes)) return {};
  bytes.resize(ByteReader(bytes).u32());
  return fill(bytes) ? decode(bytes) : Message();
}

bool Socket::wait_until(std::chrono::steady_clock::time_point deadline) const {
  constexpr int64_t kMostMsInPoll = 1'000'000;
  while (true) {
    const int64_t ms =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now())
            .count();
    pollfd watched{number(), POLLIN, 0};
    if (::poll(&watched, 1, static_cast<int>(std::clamp<int64_t>(ms, 0, kMostMsInPoll))) > 0) {
      return true;
    }
    if (ms <= 0) return false;
  }
}

}  // namespace gyre::jobs
