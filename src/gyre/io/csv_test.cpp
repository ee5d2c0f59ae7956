
#include "gyre/io/table_formats.hpp"
#include "tests/support/assertions.hpp"
#include "tests/support/files.hpp"

namespace gyre::io {
namespace {

using Names = std::vector<std::string>;

Columns parse(std::string_view text, const Names& names = {"pc", "is_load"}, bool shared = false) {
  return columns_of(parse_csv(text, "t.csv", {names, kTestModulus, shared}));
}

std::string error_of(std::string_view text, const Names& names = {"pc", "is_load"},
                     bool shared = false) {
  return input_error([&] { parse(text, names, shared); });
}

TEST(Csv, EveryFormGivesTheCleanFilesValues) {
  const std::pair<std::string_view, std::string> forms[] = {
      {"clean", "pc,is_load\n10,1\n-1,0\n"},
      {"no last line end", "pc,is_load\n10,1\n-1,0"},
      {"byte-order mark", "\ufeffpc,is_load\n10,1\n-1,0\n"},
      {"UTF-16", utf16(u"\ufeffpc\tis_load\r\n10\t1\r\n-1\t0\r\n", false)},
      {"big-endian UTF-16", utf16(u"\ufeffpc,is_load\n10,1\n-1,0\n", true)},
      {"CRLF", "pc,is_load\r\n10,1\r\n-1,0\r\n"},
      {"CR", "pc,is_load\r10,1\r-1,0\r"},
      {"mixed line ends", "pc,is_load\r\r\n10,1\r-1,0\n"},
      {"semicolons and decimal commas", "pc;is_load\n10,0;1,00\n-1;0\n"},
      {"tabs", "pc\tis_load\n10\t1\n-1\t0\n"},
      {"bars", "pc|is_load\n10|1\n-1|0\n"},
      {"sep line", "sep=;\r\npc;is_load\r\n10;1\r\n-1;0\r\n"},
      {"quotes", "\"pc\",\"is_load\"\n\"10\", \"1\" \n\"-1\",\"0\""},
      {"spaces", " pc , is_load\u00a0\n 10 ,\t1\n-1 , 0 \n"},
      {"other case", "PC,Is Load\n10,1\n-1,0\n"},
      {"other order", "is_load,pc\n1,10\n0,-1\n"},
      {"blank rows", "\n\npc,is_load\n\n10,1\n,\n \n\"\",\"\"\n-1,0\n\n"},
      {"trailing separators", "pc,is_load,,\n10,1,\n-1,0,,,\n"},
      {"empty columns", ",,pc,,is_load\n,,10,,1\n,,-1,,0\n"},
      {"title", "\"Run\" 7, of pc, at noon;\n2024;\n;\npc;is_load\n10;1\n-1;0\n"},
      {"other spellings", "pc,is_load\n0xA,+1.0\n2147483646,FALSE\n"},
      {"pandas", ",pc,is_load\n0,10,True\n1,-1,False\n"},
      {"numpy.savetxt", "# pc,is_load\n1.000e+01,1.000e+00\n-1.000e+00,0.000e+00\n"},
  };
  for (const auto& [name, text] : forms) {
    SCOPED_TRACE(name);
    EXPECT_EQ(parse(text), (Columns{{10, kTestModulus - 1}, {1, 0}}));
  }
}

TEST(Csv, LetterCaseTellsColumnsApartWhereItMust) {
  EXPECT_EQ(parse("AB,ab\n1,2\n", {"ab", "AB"}), (Columns{{2}, {1}}));
  EXPECT_EQ(error_of("Ab,AB\n1,2\n", {"ab", "AB"}),
            "t.csv, line 1, column 1: unknown column 'Ab'; did you mean 'ab'?");
}

TEST(Csv, ASharedFileMayHoldOtherColumns) {
  EXPECT_EQ(parse("A,note,a\n1,\"x, \"\"y\"\"\n3,4\",2\n5,,6\n", {"a"}, true), (Columns{{2, 6}}));
  EXPECT_EQ(error_of("x,valeu\n1,2\n", {"value"}, true),
            "t.csv, line 1: the header lacks the column 'value'; did you mean 'valeu'?");
}

TEST(Csv, ErrorsInTheHeaderNameTheirPlace) {
  const std::pair<std::string_view, std::string> cases[] = {
      {"Title\npc,is_laod\n1,2\n",
       ", line 2, column 2: unknown column 'is_laod'; did you mean 'is_load'?"},
      {"x;y\n1;2\n", ", line 1, column 1: unknown column 'x'; expected 'pc', 'is_load'"},
      {"pc\n1\n", ", line 1: the header lacks the column 'is_load'"},
      {"pc,is_load,pc\n1,2,3\n", ", line 1, column 3: 'pc' is a duplicate of column 1"},
      {"pc,is_load,PC\n1,2,3\n", ", line 1, column 3: 'PC' is a duplicate of column 1"},
      {"1,2\npc,is_load\n3,4\n",
       ", line 1: values come before any header; add a line that names the columns 'pc', "
       "'is_load'"},
      {"sep=x\n", ", line 1: the separator must be a comma, a semicolon, a tab or '|', not 'x'"},
      {"\n,\n", " is empty"},
      {"pc,is_load\n", " has no rows of values"},
      {"PK\3\4", " is a ZIP archive, such as an .xlsx workbook; expected UTF-8 or UTF-16 text"},
  };
  for (const auto& [text, message] : cases) EXPECT_EQ(error_of(text), "t.csv" + message);
}

TEST(Csv, ErrorsInARowNameTheirPlace) {
  const std::pair<std::string, std::string> cases[] = {
      {"1,", "2 ('is_load'): the value is empty; write 0 if that is meant"},
      {"1.07E+09,1",
       "1 ('pc'): '1.07E+09' is in scientific notation, which loses digits; write it in full"},
      {"\"1,234\",1",
       "1 ('pc'): '1,234' is ambiguous; write it without thousands separators or decimals"},
      {"1.5,1", "1 ('pc'): '1.5' is not a whole number"},
      {"\"1,1", "1 ('pc'): '\"1' is not an integer"},
      {"1,2147483647",
       "2 ('is_load'): '2147483647' is out of range: its size must be below the modulus, "
       "2147483647"},
      {"\x1a", R"(1 ('pc'): '\x1a' is not an integer)"},
      {"1", "2: the row has 1 cell, but the header has 2"},
      {"1,234,1", "3: '1' is in a column that the header does not name"},
  };
  for (const auto& [row, message] : cases) {
    EXPECT_EQ(error_of("pc,is_load\r\n\r\n0,0\r\n" + row), "t.csv, line 4, column " + message);
  }
}

TEST(Csv, AWrongHeightNamesItsCauseOrTheNearestHeights) {
  const std::string three =
      "t.csv has 3 rows, but a height must be a power of two; the nearest are 2 and 4";
  EXPECT_EQ(error_of("a\r\n1\r\n2\r\n3\r\n\r\n", {"a"}), three);
  EXPECT_EQ(error_of("a\r\n1\r\n\r\n2\r\n3\r\n", {"a"}),
            three + " (line 3 is blank, and does not count)");
  EXPECT_EQ(error_of("a\n1\n2\nTotal\n", {"a"}),
            "t.csv, line 4, column 1 ('a'): 'Total' is not an integer");
}

TEST(Csv, ATallFileKeepsItsOrderAndReportsItsFirstFault) {
  std::string text = "is_load,pc\n";
  Columns expected(2);
  for (uint32_t row = 0; row < 4096; ++row) {
    text += fmt::format("{},{}\n", row * 524287, row);
    expected[0].push_back(row);
    expected[1].push_back(row * 524287);
  }
  EXPECT_EQ(parse(text), expected);

  text.replace(text.find(",3000\n"), 5, ",late");
  text.replace(text.find(",1000\n"), 5, ",soon");
  EXPECT_EQ(error_of(text), "t.csv, line 1002, column 2 ('pc'): 'soon' is not an integer");
}

TEST(Csv, ReadsEveryLengthOfDigitsBeforeAnyCharacter) {
  const std::vector<std::string> columns{"a"};
  const auto first_value = [&](const std::string& cell) {
    return parse_csv("a\n" + cell + "\n1000000000\n", "t.csv", {columns, kTestModulus})
        .column(0)[0];
  };
  for (size_t length = 1; length <= 10; ++length) {
    const std::string digits = std::string("1908273645").substr(0, length);
    EXPECT_EQ(first_value(digits), std::stoul(digits));
    for (const char stray : {'/', ':', '\xb1', '\xff'}) {
      EXPECT_NE(input_error([&] { first_value(digits + stray); }), "(accepted)");
    }
  }
}

}  // namespace
}  // namespace gyre::io
