
#include <hwy/targets.h>

#include <numeric>

#include "gyre/io/file.hpp"
#include "gyre/io/table_formats.hpp"
#include "tests/support/assertions.hpp"
#include "tests/support/files.hpp"
#include "tests/support/npy_arrays.hpp"

namespace gyre::io {
namespace {

constexpr int64_t kModulus = kTestModulus;

std::vector<std::string> names(size_t n_columns) {
  std::vector<std::string> result(n_columns);
  for (size_t i = 0; i < n_columns; ++i) result[i] = fmt::format("c{}", i);
  return result;
}

Columns parse(std::string_view bytes, size_t n_columns = 2) {
  return columns_of(parse_npy(bytes, "t.npy", {names(n_columns), kTestModulus}));
}

std::string error_of(std::string_view bytes) {
  return input_error([&] { parse(bytes); });
}

TEST(Npy, ReadsEveryTypeAndByteOrderToItsExtremes) {
  struct Range {
    std::string type;
    int64_t least;
    int64_t most;
  };
  const Range ranges[] = {
      {"b1", 0, 1},
      {"u1", 0, 255},
      {"i1", -128, 127},
      {"u2", 0, 65535},
      {"i2", -32768, 32767},
      {"u4", 0, kModulus - 1},
      {"i4", 1 - kModulus, kModulus - 1},
      {"u8", 0, kModulus - 1},
      {"i8", 1 - kModulus, kModulus - 1},
  };
  for (const auto& [type, least, most] : ranges) {
    const Columns expected = {{static_cast<uint32_t>((least + kModulus) % kModulus), 0},
                              {static_cast<uint32_t>(most), 1}};
    for (const char* order : {"<", ">"}) {
      EXPECT_EQ(parse(encode({order + type, "(2, 2)", {least, most, 0, 1}})), expected)
          << order << type;
    }
  }
}

TEST(Npy, ReadsEveryVersionAndOneDimension) {
  for (const char version : {'\1', '\2', '\3'}) {
    EXPECT_EQ(parse(encode({"|u1", "(2,)", {7, 8}, false, version}), 1), (Columns{{7, 8}}));
  }
}

TEST(Npy, ReadsBothLayoutsAcrossTiles) {
  constexpr uint32_t kRows = 4096;
  for (const uint32_t n_columns : {1, 3, 32, 33, 70}) {
    Array array{"<i4", fmt::format("({}, {})", kRows, n_columns)};
    array.values.resize(kRows * n_columns);
    std::iota(array.values.begin(), array.values.end(), 0);
    for (const bool is_column_major : {false, true}) {
      array.is_column_major = is_column_major;
      Columns expected(n_columns);
      for (uint32_t i = 0; i < kRows * n_columns; ++i) {
        expected[is_column_major ? i / kRows : i % n_columns].push_back(i);
      }
      EXPECT_EQ(parse(encode(array), n_columns), expected) << n_columns << " columns";
    }
  }
}

TEST(Npy, ConvertsLongColumnsAtEveryWidthOfVector) {
  constexpr size_t kRows = 256;
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (const std::string type : {"<u4", ">u4", "<i4", ">i4", "<u8", "<i8", ">i8"}) {
      SCOPED_TRACE(type + ", " + hwy::TargetName(target));
      const int64_t sign = type[1] == 'i' ? -1 : 1;
      std::vector<int64_t> values(kRows);
      Columns expected(1);
      for (size_t row = 0; row < kRows; ++row) {
        values[row] = (kModulus - 1 - static_cast<int64_t>(row)) * (row % 2 == 0 ? sign : 1);
        expected[0].push_back(static_cast<uint32_t>((values[row] + kModulus) % kModulus));
      }
      EXPECT_EQ(parse(encode({type, "(256,)", values}), 1), expected);
      values[101] = sign * kModulus;
      EXPECT_THAT(input_error([&] {
                    parse(encode({type, "(256,)", values}), 1);
                  }),
                  testing::HasSubstr("row 101"));
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Npy, NamesThePlaceOfAValueOutOfRange) {
  const std::pair<std::string, int64_t> cases[] = {
      {"<u4", kModulus},    {"<u4", 0xffffffff},   {"<i4", -kModulus}, {"<i4", INT32_MIN},
      {"<u8", 0x100000001}, {">i8", -0x100000000}, {"<i8", INT64_MIN}, {"<i8", 0xffffffff},
  };
  for (const auto& [type, value] : cases) {
    const std::string reason =
        fmt::format("'{}' is out of range: its size must be below the modulus, 2147483647", value);
    EXPECT_EQ(error_of(encode({type, "(2, 2)", {0, value, 0, 0}})),
              "t.npy, row 0, column 'c1': " + reason);
    EXPECT_EQ(error_of(encode({type, "(2, 2)", {0, value, 0, 0}, true})),
              "t.npy, row 1, column 'c0': " + reason);
  }
}

TEST(Npy, ExplainsAWrongArray) {
  const std::pair<Array, std::string> cases[] = {
      {{"<f8", "(1, 2)"},
       "holds floating-point numbers ('<f8'), which may have lost digits; build the array with an "
       "integer dtype"},
      {{"|O", "(1, 2)"}, "holds values of type '|O'; expected integers or bools"},
      {{"<i8", "(4, 3)"}, "has the shape (4, 3); expected (rows, 2)"},
      {{"<i8", "(2, 8)"}, "has the shape (2, 8); expected (rows, 2), so transpose it"},
      {{"<i8", "(8,)"}, "has the shape (8,); expected (rows, 2)"},
      {{"<i8", "()"}, "has the shape (); expected (rows, 2)"},
      {{"<i8", "(2, 2, 2)"}, "has 3 dimensions; expected the shape (rows, 2)"},
      {{"<i8", "(0, 2)"}, "has no rows of values"},
      {{"<i8", "(3, 2)", {1, 2, 3, 4, 5, 6}},
       "has 3 rows, but a height must be a power of two; the nearest are 2 and 4"},
      {{"<i8", "(1, 2)", {1, 2, 3}}, "has 8 stray bytes after its array"},
      {{"<i8", "(1152921504606846976, 2)"},
       "is cut short: its header promises 1152921504606846976 rows of 16 bytes, but 0 bytes "
       "follow it"},
      {{"<i8", "(1, 2)", {}, false, 4}, "has .npy format version 4; versions 1 to 3 are supported"},
      {{"<i8", "(1L, 2L)"},
       "has 'L' after a number of its shape; save it again with a current NumPy"},
      {{"<i8", "(x)"},
       R"(has a damaged header: '{'descr': '<i8', 'fortran_order': False, 'shape': (x), }\n')"},
  };
  for (const auto& [array, message] : cases) EXPECT_EQ(error_of(encode(array)), "t.npy " + message);
}

TEST(Npy, RefusesOtherFilesAndEveryTruncation) {
  EXPECT_EQ(error_of("a,b\n"), R"(t.npy is not an .npy file: it starts with 'a,b\n')");
  EXPECT_EQ(error_of("PK\3\4"), "t.npy is an .npz archive; give it that extension");
  const std::string whole = encode({"<i8", "(1, 2)", {1, 2}});
  for (size_t size = 6; size < whole.size(); ++size) {
    EXPECT_TRUE(error_of(whole.substr(0, size)).starts_with("t.npy is cut short")) << size;
  }
}

TEST(Npy, ReadsAStructuredArrayByItsFieldsNames) {
  using namespace std::string_literals;
  const std::string type = "[('C1', '>i2'), ('', '|V1'), (('A title', 'c0'), '|u1')]";
  const std::string records = "\xff\xff?\x05\x01\x00?\x06"s;
  const Columns expected{{5, 6}, {kModulus - 1, 256}};
  EXPECT_EQ(parse(npy_start(type, "(2,)") + records), expected);
  EXPECT_EQ(parse(npy_start(type, "(2, 1)") + records), expected);

  const std::string shared = npy_start("[('note', '<U1'), ('c0', '|u1')]", "(1,)") + "x\0\0\0\7"s;
  EXPECT_EQ(columns_of(parse_npy(shared, "t.npy", {names(1), kTestModulus, true})), (Columns{{7}}));
}

TEST(Npy, ReadsRecordsAcrossBlocks) {
  constexpr uint32_t kRows = 1 << 16;
  Array pairs{"<u4", "()"};
  const size_t start_bytes = encode(pairs).size();
  Columns expected(2);
  for (uint32_t i = 0; i < 2 * kRows; ++i) {
    pairs.values.push_back(i);
    expected[1 - i % 2].push_back(i);
  }
  const std::string start =
      npy_start("[('c1', '<u4'), ('c0', '<u4')]", fmt::format("({},)", kRows));
  EXPECT_EQ(parse(start + encode(pairs).substr(start_bytes)), expected);
  pairs.values[2 * 50000] = kModulus;
  EXPECT_TRUE(error_of(start + encode(pairs).substr(start_bytes))
                  .starts_with("t.npy, row 50000, column 'c1': '2147483647' is out of range"));
}

TEST(Npy, ExplainsWrongFields) {
  const std::pair<std::string, std::string> cases[] = {
      {"[('c0', '<u4')]", ": the array lacks the column 'c1'"},
      {"[('c0', '<u4'), ('index', '<u4')]",
       ", column 2: unknown column 'index'; expected 'c0', 'c1'"},
      {"[('c0', '<u4'), ('C0', '<u4')]", ", column 2: 'C0' is a duplicate of column 1"},
      {"[('c0', '<u4'), ('c1', '|S4')]",
       ": the column 'c1' holds values of type '|S4'; expected integers or bools"},
      {"[('c0', '<u4', (2,))]",
       ": the field 'c0' holds several values; give each column a field of its own"},
      {"[('c0', [('x', '<u4')])]",
       ": the field 'c0' holds several values; give each column a field of its own"},
  };
  for (const auto& [type, message] : cases) {
    EXPECT_EQ(error_of(npy_start(type, "(1,)") + "12345678"), "t.npy" + message);
  }
  EXPECT_EQ(error_of(npy_start("[('c0', '|u1'), ('c1', '|u1')]", "(2, 2)") + "12345678"),
            "t.npy has records in 2 dimensions; expected one record for each row");
}

TEST(TableFile, WritesWhatNumPyWritesAndReadsItBack) {
  const ScratchFolder folder;
  save("t.CSV", "c0,c1\n1,2\n3,4\n");
  write_npy("t.npy", read_table("t.CSV", {names(2), kTestModulus}));

  std::string expected("\x93NUMPY\1\0v\0", 10);
  expected += fmt::format("{:117}\n", "{'descr': '<u4', 'fortran_order': True, 'shape': (2, 2), }");
  expected += std::string("\1\0\0\0\3\0\0\0\2\0\0\0\4\0\0\0", 16);
  EXPECT_EQ(read_file("t.npy", 1000), expected);
  EXPECT_EQ(columns_of(read_table("t.npy", {names(2), kTestModulus})), (Columns{{1, 3}, {2, 4}}));
  EXPECT_EQ(input_error([] { read_table("t.txt", {}); }),
            "t.txt: a table's file must end in .csv, .tsv, .npy or .npz");
}

}  // namespace
}  // namespace gyre::io
