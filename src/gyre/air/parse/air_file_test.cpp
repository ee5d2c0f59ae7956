#include "gyre/air/parse/air_file.hpp"

#include "tests/support/airs.hpp"
#include "tests/support/assertions.hpp"
#include "tests/support/files.hpp"

namespace gyre::air {
namespace {

using testing::FieldsAre;

// A piece of JSON, and the message that it earns.
using Case = std::pair<std::string, std::string>;

TEST(AirFile, TablesShareWhatTheyNameAlike) {
  const Definition air = air_of_tables(
      R"({"name": "t-1", "columns": ["a", "b"], "max_rows": 8, "optional": true, "public": ["q"],
          "cached": [["b"], ["a"]], "fixed": {"id": "g", "file": "g.csv", "columns": ["k", "l"]},
          "lookups": [{"bus": "x", "values": [1]}, {"bus": "y", "values": [1, 2]}]},
         {"name": "u", "columns": [], "rows": 4, "public": ["p", "q"],
          "fixed": [{"file": "h.csv", "columns": ["m"]},
                    {"id": "g", "file": "g.csv", "columns": ["k", "l"]}],
          "lookups": [{"bus": "z", "values": ["l"], "batch": 1, "weight": 0},
                      {"bus": "x", "values": [1], "batch": 0}]})",
      R"(, "buses": {"y": 1})");
  EXPECT_EQ(air.protocol, Protocol::kCircle);
  EXPECT_THAT(air.publics, ElementsAre("q", "p"));
  EXPECT_THAT(air.buses,
              ElementsAre(FieldsAre("x", 0, 1), FieldsAre("y", 1, 2), FieldsAre("z", 2, 1)));
  EXPECT_THAT(air.fixed_groups,
              ElementsAre(FieldsAre("g", "g.csv", ElementsAre("k", "l"), 0, std::nullopt),
                          FieldsAre("", "h.csv", ElementsAre("m"), 0, std::nullopt)));

  const Table& first = air.tables.at(0);
  EXPECT_TRUE(first.optional);
  EXPECT_EQ(first.log_max_rows, 3u);
  EXPECT_THAT(first.cached, ElementsAre(ElementsAre(1), ElementsAre(0)));
  EXPECT_EQ(first.lookups[0].count.text, "1");
  EXPECT_EQ(first.lookups[0].weight, 1u);
  EXPECT_EQ(first.lookups[0].batch, std::nullopt);

  const Table& second = air.tables.at(1);
  EXPECT_EQ(second.log_rows, 2u);
  EXPECT_THAT(second.publics, ElementsAre(1, 0));
  EXPECT_THAT(second.fixed_columns, ElementsAre(FieldsAre(1, 0), FieldsAre(0, 0), FieldsAre(0, 1)));
  EXPECT_EQ(second.nodes[second.lookups[0].values[0].root].index, 2u);
  EXPECT_EQ(second.lookups[0].weight, 0u);
  EXPECT_EQ(second.lookups[0].batch, 1u);
  EXPECT_EQ(second.lookups[1].bus, 0u);
}

TEST(AirFile, ErrorsNameTheFileAndTheLine) {
  const io::ScratchFolder folder;
  io::save("airs/x.json",
           "\ufeff"
           R"({"gyre_air": 1, "tables": [
    {"name": "t", "columns": ["a"], "lookups": [
      {"bus": "m", "values": ["a", "b"]}]}]})");
  EXPECT_THAT(input_error([] { load_air("airs/x.json"); }),
              StartsWith("airs/x.json, line 3: table 't', lookup 1, value 2: unknown name 'b'\n"));
}

TEST(AirFile, RefusesAWrongTopLevel) {
  const std::string tables = R"({"gyre_air": 1, "tables": )";
  const std::string table = R"({"name": "t", "columns": ["a"]})";
  const Case cases[] = {
      {"[]", "expected an object, not a list"},
      {"{}", "the key 'gyre_air' is missing; an AIR file has \"gyre_air\": 1"},
      {R"({"gyre_air": 2, "new": 1})",
       "the format's version is 2, but this release reads version 1"},
      {R"({"gyre_air": 1})", "the key 'tables' is missing"},
      {R"({"gyre_air": 1, "table": []})", "unknown key 'table'; did you mean 'tables'?"},
      {R"({"gyre_air": 1, "x": 1})",
       "unknown key 'x'; the keys are gyre_air, tables, protocol, buses, $schema, inputs, secret"},
      {R"({"gyre_air": 1, "protocol": "fri"})",
       "'protocol' must be 'circle' or 'swirl', not 'fri'"},
      {tables + "{}}", "'tables' must be a list, not an object"},
      {tables + "[]}", "'tables' needs at least one table"},
      {tables + "[" + repeat("{}", 4097, ",") + "]}", "more tables than the limit of 4096"},
      {tables + "[5]}", "table 1: each item of 'tables' must be an object, not 5"},
      {tables + "[{}]}", "table 1: the key 'name' is missing"},
      {tables + R"([{"nmae": "t"}]})", "table 1: unknown key 'nmae'; did you mean 'name'?"},
      {tables + R"([{"name": "../t"}]})",
       "table 1: 'name' must be a name of letters, digits, '_' and '-', not the string '../t'"},
      {tables + "[" + table + "," + table + "]}", "table 't': an earlier table has this name"},
  };
  for (const Case& item : cases) {
    EXPECT_EQ(input_error([&] { parse_air(item.first, "air.json", ""); }),
              "air.json, line 1: " + item.second);
  }
}

TEST(AirFile, RefusesWrongColumns) {
  const Case cases[] = {
      {R"([])",
       "a table without 'columns' needs 'rows', 'least_rows' or a file in 'fixed' to give its "
       "height"},
      {R"([], "rows": 4, "optional": true)",
       "an optional table needs columns, since its trace says whether it is present"},
      {R"([1])", "each item of 'columns' must be a string, not 1"},
      {R"(["a", "a"])", "'a' is already a column"},
      {R"(["a"], "public": ["a"])", "'a' is already a column"},
      {R"(["next"])", "'next' is reserved, so it cannot name a column"},
      {R"(["2a"])",
       "'2a' cannot name a column: a name has letters, digits and '_', and does not start with a "
       "digit"},
      {"[\"" + std::string(256, 'x') + "\"]", "is longer than the limit of 255 bytes"},
      {"[" + repeat("\"c#\"", 65537, ",") + "]", "more columns than the limit of 65536"},
      {R"([], "fixed": {"file": "k.csv", "columns": []})", "fixed group 1: 'columns' is empty"},
      {R"([], "fixed": {"file": "", "columns": ["k"]})", "'file' must be a path, not ''"},
      {R"([], "fixed": {"id": "", "file": "k.csv"})", "'id' must have 1 to 255 bytes"},
      {R"([], "fixed": [{"id": "g", "file": "k.csv", "columns": ["k"]},)"
       R"({"id": "g", "file": "k.csv", "columns": ["l"]}])",
       "fixed group 2: an earlier group has the id 'g', but other columns"},
  };
  for (const Case& item : cases) {
    EXPECT_THAT(
        input_error([&] { air_of_tables(R"({"name": "t", "columns": )" + item.first + "}"); }),
        EndsWith(item.second));
  }
}

TEST(AirFile, RefusesWrongMembersOfATable) {
  const Case cases[] = {
      {R"("constraint": [])", ": unknown key 'constraint'; did you mean 'constraints'?"},
      {R"("rows": 12)", ": 'rows' must be a power of two, not 12; the nearest are 8 and 16"},
      {R"("max_rows": 0)", ": 'max_rows' must be a power of two, not 0"},
      {R"("rows": 2147483648)", ": 'rows' must be an integer from 0 to 1073741824, not 2147483648"},
      {R"("rows": 4, "max_rows": 4)", ": give 'rows' or 'max_rows', not both"},
      {R"("optional": 1)", ": 'optional' must be true or false, not 1"},
      {R"("let": {"k": "a"})", ": 'k' is already a fixed column"},
      {R"("cached": [["cary"]])",
       ": 'cached' names 'cary', which is not in 'columns'; did you mean 'carry'?"},
      {R"("cached": [["a"], ["a"]])", ": 'cached' names 'a' twice"},
      {R"("cached": [[]])", ": a group of 'cached' is empty"},
      {R"("constraints": ["a", 1.5])",
       ", constraint 2: each item of 'constraints' must be an expression in quotes or an integer, "
       "not 1.5"},
  };
  for (const Case& item : cases) {
    EXPECT_EQ(input_error([&] { air_of_members(item.first); }),
              "air.json, line 1: table 't'" + item.second);
  }
}

TEST(AirFile, RefusesWrongLookups) {
  const std::string start = R"({"bus": "m", "values": ["a"])";
  const Case cases[] = {
      {R"({"values": ["a"]})", "1: the key 'bus' is missing"},
      {R"({"bus": "m", "values": []})", "1: 'values' needs at least one expression"},
      {R"({"bus": "m", "values": [)" + repeat("1", 4097, ",") + "]}",
       "1: more values in the tuple than the limit of 4096"},
      {start + R"(, "weight": -1})", "1: 'weight' must be an integer from 0 to 4294967295, not -1"},
      {start + R"(, "count": "z"})", "1, count: unknown name 'z'\n    z\n    ^"},
      {start + R"(}, {"bus": "m", "values": ["a", "b"]})",
       "2: the tuple has 2 values, but those of the bus 'm' have 1, as in table 't', lookup 1"},
      {start + R"(, "batch": 0}, )" + start + "}",
       "2: 'batch' is missing; give it for all of a table's lookups or none"},
      {start + R"(, "batch": 0}, )" + start + R"(, "batch": 2})",
       "2: batches are numbered from 0 without gaps, but this is in batch 2 and none is in batch "
       "1"},
  };
  for (const Case& item : cases) {
    EXPECT_EQ(input_error([&] { air_of_members(R"("lookups": [)" + item.first + "]"); }),
              "air.json, line 1: table 't', lookup " + item.second);
  }
}

TEST(AirFile, RefusesWrongBusNumbers) {
  const std::string table =
      R"({"name": "t", "columns": ["a"], )"
      R"("lookups": [{"bus": "byte", "values": [1]}, {"bus": "m", "values": [1]}]})";
  const Case cases[] = {
      {R"({"bytes": 1})", "'buses' numbers 'bytes', which no lookup uses; did you mean 'byte'?"},
      {R"({"byte": 1, "m": 1})", "the buses 'byte' and 'm' both have the number 1"},
      {R"({"m": 1073741824})",
       "buses: 'm' must be an integer from 0 to 1073741823, not 1073741824"},
  };
  for (const Case& item : cases) {
    EXPECT_EQ(input_error([&] { air_of_tables(table, R"(, "buses": )" + item.first); }),
              "air.json, line 1: " + item.second);
  }
}

}  // namespace
}  // namespace gyre::air
