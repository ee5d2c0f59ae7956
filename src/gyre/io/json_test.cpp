#include "gyre/io/json.hpp"

#include "tests/support/assertions.hpp"
#include "tests/support/files.hpp"

namespace gyre::io {
namespace {

using namespace std::string_view_literals;

std::string error_of(std::string_view text) {
  return input_error([&] { parse_json(text, "x.json"); });
}

TEST(Json, KeepsOrderLinesAndTheTextOfNumbers) {
  const Json root = parse_json("{\"z\": 1\r\n, \"a\": [\n-0,\r99999999999999999999999]}", "x.json");
  ASSERT_EQ(root.items.size(), 2u);
  EXPECT_EQ(root.items[0].key, "z");
  EXPECT_EQ(root.items[0].line, 1u);
  EXPECT_EQ(root.find("none"), nullptr);
  const Json& list = root.items[1];
  EXPECT_EQ(root.find("a"), &list);
  EXPECT_EQ(list.line, 2u);
  EXPECT_EQ(list.items.at(0).text, "-0");
  EXPECT_EQ(list.items.at(1).text, "99999999999999999999999");
  EXPECT_EQ(list.items.at(1).line, 4u);
}

TEST(Json, GivesOnlyWholeNumbersAsUnsigned) {
  EXPECT_EQ(parse_json("18446744073709551615", "").as_unsigned(), UINT64_MAX);
  EXPECT_EQ(parse_json("5.0", "").as_unsigned(), 5u);
  for (const char* text : {"18446744073709551616", "-1", "5.01", "5e0", "\"5\"", "true", "[]"}) {
    EXPECT_EQ(parse_json(text, "").as_unsigned(), std::nullopt) << text;
  }
}

TEST(Json, ReadsEveryEncoding) {
  EXPECT_EQ(parse_json("\ufeff\"é表🙂\"", "").text, "é表🙂");
  for (const bool is_big_endian : {false, true}) {
    EXPECT_EQ(parse_json(utf16(u"\ufeff\"é表🙂\"", is_big_endian), "").text, "é表🙂");
    const std::u16string long_text = u"\ufeff\"" + std::u16string(20000, u'表') + u'"';
    EXPECT_EQ(parse_json(utf16(long_text, is_big_endian), "").text.size(), 3 * 20000);
    EXPECT_EQ(error_of(utf16(u"{}", is_big_endian)),
              "x.json looks like UTF-16 without a byte-order mark; save it as UTF-8");
  }
}

TEST(Json, NamesWhatIsNotText) {
  EXPECT_EQ(error_of(" \n"), "x.json is empty; expected JSON");
  EXPECT_EQ(error_of("\xff\xfe\0\0{\0\0\0"sv),
            "x.json is encoded as UTF-32; expected UTF-8 or UTF-16 text");
  EXPECT_EQ(error_of("\xff\xfe{"), "x.json starts as UTF-16 but has an odd size");
  EXPECT_EQ(error_of("\xff\xfe\n\0\0\xd8"sv), "x.json, line 2: invalid UTF-16");
  EXPECT_EQ(error_of("{}\0more"sv), "x.json, line 1, column 3: a zero byte; expected JSON text");
}

TEST(Json, RefusesAKeyRepeatedWithinOneObject) {
  EXPECT_EQ(error_of(R"({"a": {"a": 1}, "b": {"a": 2}})"), "(accepted)");
  EXPECT_EQ(error_of("{\"a\": {},\n \"a\": 2}"),
            "x.json, line 2, column 2: the key 'a' is repeated");
}

TEST(Json, ExplainsSyntaxErrors) {
  const std::pair<std::string, std::string> cases[] = {
      {"[\"é\",]", "6: JSON allows no comma before a closing bracket"},
      {"// note\n{}", "1: JSON has no comments"},
      {"{'a': 1}", "2: JSON strings need straight double quotes"},
      {"[0xff]", "3: JSON has no hexadecimal numbers; put this one in quotes"},
      {"[1, first]", "5: 'first' is not JSON; text needs double quotes"},
      {"[1, 2", "6: the text ends too soon; is a bracket or a quote left open?"},
      {"[1 2]", "4: unexpected number literal; expected ']'"},
      {"[1e999]", "6: the number is too large"},
      {std::string(100000, '['), "65: nested deeper than the limit of 64"},
  };
  for (const auto& [text, message] : cases) {
    EXPECT_EQ(error_of(text), "x.json, line 1, column " + message);
  }
}

}  // namespace
}  // namespace gyre::io
