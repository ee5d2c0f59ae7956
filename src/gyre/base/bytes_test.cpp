#include "gyre/base/bytes.hpp"

#include "tests/support/assertions.hpp"

namespace gyre {
namespace {

using namespace std::string_view_literals;
using testing::StrEq;
using testing::ThrowsMessage;

constexpr std::string_view kSample =
    "\4\3\2\1"
    "\1\0\0\0\0\0\0\x80"
    "\2\0\0\0hi"
    "\2\0\0\0\5\0\0\0\6\0\0\0"sv;

TEST(ByteWriter, WritesLittleEndianWithCounts) {
  ByteWriter out;
  out.u32(0x01020304);
  out.u64(0x8000000000000001);
  out.string("hi");
  out.list(std::vector<uint32_t>{5, 6}, [&](uint32_t item) { out.u32(item); });
  EXPECT_EQ(out.take(), kSample);
}

TEST(ByteReader, ReadsThemBack) {
  ByteReader in(kSample);
  EXPECT_EQ(in.u32(), 0x01020304u);
  EXPECT_EQ(in.u64(), 0x8000000000000001u);
  EXPECT_EQ(in.string(), "hi");
  EXPECT_THAT(in.list([&] { return in.u32(); }), ElementsAre(5, 6));
  EXPECT_EQ(in.remaining(), 0u);
}

TEST(ByteReader, RefusesACountThatTheInputDoesNotBack) {
  constexpr std::string_view kForged = "\xff\xff\xff\xff\1\2\3\4";
  const auto is_cut_short = ThrowsMessage<Error>(StrEq("it is cut short after 8 bytes"));
  EXPECT_THAT([&] { ByteReader(kForged).string(); }, is_cut_short);
  EXPECT_THAT(
      [&] {
        ByteReader in(kForged);
        in.list([&] { return in.u32(); });
      },
      is_cut_short);
}

TEST(ByteReader, RefusesBytesAfterTheEnd) {
  EXPECT_THAT([] { ByteReader("abc").require_end(); },
              ThrowsMessage<Error>(StrEq("3 stray bytes follow its end")));
}

}  // namespace
}  // namespace gyre
