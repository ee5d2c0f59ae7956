#include "gyre/base/text.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace gyre {
namespace {

TEST(Quote, KeepsVisibleText) {
  EXPECT_EQ(quote(""), "''");
  EXPECT_EQ(quote("a + é 表 🙂"), "'a + é 表 🙂'");
}

TEST(Quote, EscapesWhatCouldLeaveTheLineOrHide) {
  EXPECT_EQ(quote("a\r\n\tb\x1b[0m\x7f"), R"('a\r\n\tb\x1b[0m\x7f')");
  EXPECT_EQ(quote("\u061c"), R"('\u061c')");
  EXPECT_EQ(quote("\u0085\u00a0\u2028\ufeff"), R"('\u0085\u00a0\u2028\ufeff')");
}

TEST(Quote, EscapesInvalidUtf8) {
  EXPECT_EQ(quote("caf\xe9 x"), R"('caf\xe9 x')");
  EXPECT_EQ(quote("\x80\xffé"), R"('\x80\xffé')");
  EXPECT_EQ(quote("\xe2\x82"), R"('\xe2\x82')");                  // Cut short.
  EXPECT_EQ(quote("\xc0\xaf"), R"('\xc0\xaf')");                  // Overlong.
  EXPECT_EQ(quote("\xed\xa0\x80"), R"('\xed\xa0\x80')");          // A surrogate.
  EXPECT_EQ(quote("\xf4\x90\x80\x80"), R"('\xf4\x90\x80\x80')");  // Past U+10FFFF.
}

TEST(Quote, CutsLongTextBetweenCharacters) {
  const std::string start(63, 'x');
  EXPECT_EQ(quote(start + "y"), "'" + start + "y'");
  EXPECT_EQ(quote(start + "é"), "'" + start + "...'");
  EXPECT_EQ(printable(start + "é"), start + "é");
}

TEST(Suggest, FindsTheNearestWord) {
  const std::vector<std::string> words = {"columns", "count", "counts", "pc", "a"};
  EXPECT_EQ(suggest("colums", words), "; did you mean 'columns'?");
  EXPECT_EQ(suggest("COUNTS", words), "; did you mean 'counts'?");
  EXPECT_EQ(suggest("cp", words), "; did you mean 'pc'?");
  EXPECT_EQ(suggest("A", words), "; did you mean 'a'?");
}

TEST(Suggest, IsSilentWhenNothingIsNear) {
  const std::vector<std::string> words = {"columns", "a"};
  EXPECT_EQ(suggest("lookups", words), "");
  EXPECT_EQ(suggest("b", words), "");
  EXPECT_EQ(suggest("", words), "");
  EXPECT_EQ(suggest("a", {}), "");
}

TEST(Counted, AgreesInNumber) {
  EXPECT_EQ(counted(0, "row"), "0 rows");
  EXPECT_EQ(counted(1, "row"), "1 row");
}

}  // namespace
}  // namespace gyre
