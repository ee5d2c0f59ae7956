#include "gyre/air/protocol.hpp"

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"

namespace gyre {

Protocol protocol_named(std::string_view name) {
  for (const Protocol protocol : kProtocols) {
    if (protocol_name(protocol) == name) return protocol;
  }
  fail_input("there is no protocol {}; choose circle or swirl", quote(name));
}

std::string_view protocol_name(Protocol protocol) {
  constexpr std::array<std::string_view, kProtocols.size()> kNames{"circle", "swirl"};
  return kNames.at(static_cast<size_t>(protocol));
}

}  // namespace gyre
