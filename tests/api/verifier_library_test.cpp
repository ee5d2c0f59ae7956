// This program links the verifier's library alone, so it builds only if that needs no device.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "gyre/io/file.hpp"
#include "gyre/protocol/proof_system.hpp"

namespace gyre {
namespace {

class VerifierLibrary : public testing::TestWithParam<Protocol> {
 protected:
  static std::string stored(std::string_view suffix) {
    return io::read_file(fmt::format("tests/stored/v1/{}.{}", protocol_name(GetParam()), suffix),
                         protocol::kMostProofBytes);
  }

  Air air_ = Air::load("tests/stored/v1/air.json", {.protocol = GetParam()});
};

INSTANTIATE_TEST_SUITE_P(, VerifierLibrary, testing::ValuesIn(kProtocols));

TEST_P(VerifierLibrary, WithAKeyAsksForNoRoots) {
  const VerifyOptions options{.key = Key::from_bytes(stored("key")), .min_security_bits = 0};
  std::string proof = stored("proof");
  EXPECT_TRUE(protocol::verify(air_, proof, options, nullptr));
  proof[proof.size() / 2] ^= 1;
  EXPECT_FALSE(protocol::verify(air_, proof, options, nullptr));
}

TEST_P(VerifierLibrary, WithoutOneHoldsTheProofToTheRootsThatItIsHanded) {
  const auto wrong_roots = [](const Statement& claimed) {
    return std::vector<Digest>(claimed.tables.size());
  };
  const Verdict verdict =
      protocol::verify(air_, stored("proof"), {.min_security_bits = 0}, wrong_roots);
  EXPECT_EQ(verdict.reason, "it was made with other fixed columns");
}

}  // namespace
}  // namespace gyre
