
#include "gyre/io/table_formats.hpp"
#include "tests/support/assertions.hpp"
#include "tests/support/files.hpp"
#include "tests/support/npy_arrays.hpp"

namespace gyre::io {
namespace {

Columns parse(std::string_view bytes, const std::vector<std::string>& columns = {"a", "b"},
              bool allow_other_columns = false) {
  return columns_of(parse_npz(bytes, "t.npz", {columns, kTestModulus, allow_other_columns}));
}

std::string error_of(std::string_view bytes) {
  return input_error([&] { parse(bytes); });
}

std::string column(const std::vector<int64_t>& values) {
  return encode({"<i8", fmt::format("({},)", values.size()), values});
}

std::string from_hex(std::string_view digits) {
  std::string bytes;
  for (size_t i = 0; i < digits.size(); i += 2) {
    bytes += static_cast<char>(std::stoi(std::string(digits.substr(i, 2)), nullptr, 16));
  }
  return bytes;
}

// What numpy.savez_compressed(file, b=int16([-1, 4]), a=uint32([1, 2])) writes.
std::string numpys_archive() {
  return from_hex(
      "504b03042d00000008000000210062c0feb4ffffffffffffffff05001400622e6e707901001000840000000000"
      "000048000000000000009bec17ea1b10c9c850c650ad9e925a9c5ca46ea5a06e9369a4aea3a09e965f54529498"
      "179f5f94920a12774bcc294e058a17672416a402f91a463a9a3a0ab50a1400aeffff591800504b03042d000000"
      "080000002100acaaaac5ffffffffffffffff05001400612e6e70790100100088000000000000004b0000000000"
      "00009bec17ea1b10c9c850c650ad9e925a9c5ca46ea5a06e536aa2aea3a09e965f54529498179f5f94920a1277"
      "4bcc294e058a17672416a402f91a463a9a3a0ab50a14002e4606060626200600504b01022d032d000000080000"
      "00210062c0feb44800000084000000050000000000000000000000800100000000622e6e7079504b01022d032d"
      "000000080000002100acaaaac54b0000008800000005000000000000000000000080017f000000612e6e707950"
      "4b0506000000000200020066000000010100000000");
}

// The same with a=uint8([7]) alone, and zipfile.ZIP64_LIMIT lowered, as for arrays beyond 2 GiB.
std::string numpys_zip64_archive() {
  return from_hex(
      "504b03042d0000000800000021004e17c529ffffffffffffffff05001400612e6e707901001000810000000000"
      "000045000000000000009bec17ea1b10c9c850c650ad9e925a9c5ca46ea5a05e536aa8aea3a09e965f54529498"
      "179f5f94920a12774bcc294e058a17672416a402f91a863a9a3a0ab50a14002e7600504b01022d032d00000008"
      "00000021004e17c529ffffffffffffffff050014000000000000000000800100000000612e6e70790100100081"
      "000000000000004500000000000000504b06062c000000000000002d002d000000000000000000010000000000"
      "0000010000000000000047000000000000007c00000000000000504b060700000000c300000000000000010000"
      "00504b05060000000001000100470000007c0000000000");
}

TEST(Npz, ReadsNumPysColumnsByName) {
  EXPECT_EQ(parse(numpys_archive()), (Columns{{1, 2}, {kTestModulus - 1, 4}}));
  EXPECT_EQ(parse(numpys_archive(), {"a"}, true), (Columns{{1, 2}}));
  EXPECT_EQ(parse(numpys_zip64_archive(), {"a"}), (Columns{{7}}));
}

TEST(Npz, OneArrayMayBeTheWholeTable) {
  const Columns expected{{1, 3}, {2, 4}};
  EXPECT_EQ(parse(zip({{"trace.npy", encode({"<u4", "(2, 2)", {1, 2, 3, 4}})}})), expected);
  const std::string records = npy_start("[('b', '|u1'), ('a', '|u1')]", "(2,)") + "\2\1\4\3";
  EXPECT_EQ(parse(zip({{"trace.npy", records}})), expected);
  EXPECT_EQ(parse(zip({{"arr_0.npy", column({5, 6})}}), {"a"}), (Columns{{5, 6}}));
  EXPECT_EQ(input_error([] {
              parse(zip({{"b.npy", column({5, 6})}}), {"a"}, true);
            }),
            "t.npz: the archive lacks the column 'a'");
}

TEST(Npz, ExplainsAWrongArchive) {
  const std::pair<std::string, std::string> a{"a.npy", column({1, 2})};
  const std::pair<std::string, std::string> cases[] = {
      {"", " is empty"},
      {"a,b\n", R"( is not a ZIP archive: it starts with 'a,b\n')"},
      {zip({a}), ": the archive lacks the column 'b'"},
      {zip({a, a}), ", column 2: 'a' is a duplicate of column 1"},
      {zip({a, {"extra.npy", ""}}), ", column 2: unknown column 'extra'; expected 'a', 'b'"},
      {zip({{"t.csv", "a,b"}}),
       " holds 't.csv', which is no .npy array; write it with numpy.savez"},
      {zip({a, {"b.npy", column({1, 2, 3, 4})}}), ": the array 'b' has 4 rows, but 'a' has 2"},
      {zip({a, {"b.npy", encode({"<u4", "(1, 2)", {1, 2}})}}),
       ", array 'b' has the shape (1, 2); expected (rows, 1), so transpose it"},
  };
  for (const auto& [bytes, message] : cases) EXPECT_EQ(error_of(bytes), "t.npz" + message);
}

TEST(Npz, NoDamageGivesOtherValues) {
  for (const std::string& whole :
       {numpys_archive(), zip({{"a.npy", column({1, 2})}, {"b.npy", column({-1, 4})}})}) {
    const Columns expected = parse(whole);
    EXPECT_THAT(error_of(whole.substr(0, whole.size() / 2)), HasSubstr("cut short"));
    // Each is refused, unless only bytes that mean nothing are lost or changed.
    for (size_t i = 0; i < whole.size(); ++i) {
      input_error([&] { EXPECT_EQ(parse(whole.substr(0, i)), expected) << i; });
      input_error([&] { EXPECT_EQ(parse(flipped(whole, i, 0x41)), expected) << i; });
    }
  }
}

TEST(Npz, AnEntryCannotClaimMoreMemoryThanItsFileCouldFill) {
  std::string bytes = zip({{"a.npy", column({1, 2})}});
  bytes.replace(bytes.find("PK\1\2") + 24, 4, little_endian(1U << 31, 4));
  EXPECT_EQ(error_of(bytes), "t.npz is a ZIP archive that is damaged or cut short");
}

}  // namespace
}  // namespace gyre::io
