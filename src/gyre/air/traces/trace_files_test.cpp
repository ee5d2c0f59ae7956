#include "gyre/air/traces/trace_files.hpp"

#include <array>

#include "tests/support/airs.hpp"
#include "tests/support/assertions.hpp"
#include "tests/support/files.hpp"
#include "tests/support/npy_arrays.hpp"

namespace gyre::air {
namespace {

using io::Columns;
using io::columns_of;
using io::kTestModulus;
using io::save;
using testing::Key;

class Traces : public testing::Test {
 protected:
  Traces() {
    save("traces/cpu.csv", "a\n1\n2\n");
    save("traces/public.json", R"({"input": 3, "output": 4})");
  }

  TraceFiles read(const fs::path& folder = "traces") const {
    return read_traces(air_, folder, kTestModulus);
  }
  std::string error(const fs::path& folder = "traces") const {
    return input_error([&] { read(folder); });
  }

  io::ScratchFolder folder_;
  Definition air_ = air_of_tables(
      R"({"name": "cpu", "columns": ["a"], "public": ["input", "output"]},
         {"name": "hash", "columns": ["h"], "optional": true},
         {"name": "hash2", "columns": ["h"], "optional": true},
         {"name": "bytes", "columns": [], "fixed": {"file": "traces/hashes.csv", "columns": ["k"]}})");
};

TEST_F(Traces, OnlyTablesWithFilesHaveEntries) {
  const TraceFiles files = read();
  ASSERT_THAT(files.tables, ElementsAre(Key("cpu")));
  EXPECT_EQ(files.tables.at("cpu").path, "traces/cpu.csv");
  EXPECT_EQ(columns_of(files.tables.at("cpu").values), (Columns{{1, 2}}));
  EXPECT_EQ(files.public_values, (PublicValues{{"input", 3}, {"output", 4}}));

  io::write_npy("traces/hash.npy", files.tables.at("cpu").values);
  EXPECT_EQ(columns_of(read().tables.at("hash").values), (Columns{{1, 2}}));
}

TEST_F(Traces, TheFolderMustBeOne) {
  EXPECT_EQ(error("none"), "cannot read the folder none: No such file or directory");
  EXPECT_EQ(error("traces/cpu.csv"),
            "traces/cpu.csv is not a folder; give the folder that holds the traces");
}

TEST_F(Traces, ATableNeedsExactlyOneFile) {
  save("traces/cpu.npy", "");
  EXPECT_EQ(error(),
            "traces has two traces for the table 'cpu', 'cpu.csv' and 'cpu.npy'; remove one");
  fs::remove("traces/cpu.npy");
  fs::remove("traces/cpu.csv");
  const std::string missing =
      "traces has no trace for the table 'cpu': expected cpu.csv, .tsv, .npy or .npz";
  EXPECT_EQ(error(), missing);
  save("traces/cpu.csv.gz", "");
  EXPECT_EQ(error(), missing + "; 'cpu.csv.gz' is none of these, so convert it");
  save("traces/CPU.csv", "");
  EXPECT_EQ(error(), missing + "; is 'CPU.csv' misspelt?");
}

TEST_F(Traces, AMisspeltOptionalTableIsNotSilentlyAbsent) {
  for (const std::string name :
       {"hsah.csv", "Hash.npy", "hash.csv.csv", "hash (1).csv", "hsah (1).tsv", "hash_trace.csv",
        "Copy of hash.npz", "run.hash.csv", "ha-sh.csv"}) {
    save("traces/" + name, "h\n1\n2\n");
    EXPECT_EQ(error(), "traces: '" + name +
                           "' is no table's trace, but looks meant for the optional table 'hash'; "
                           "rename it, or remove it to leave the table out");
    fs::remove("traces/" + name);
  }
}

TEST_F(Traces, AnOptionalTableInAnotherFormatIsRefusedByName) {
  for (const std::string name :
       {"hash.csv.gz", "hash.parquet", "hash.cvs", "hash", "hash.csv.txt", "HASH.json", "hsah.xlsx",
        "hash_0.parquet", "hash_trace.txt", "HashTrace.bin", "hash001.pt"}) {
    save("traces/" + name, "h\n1\n2\n");
    EXPECT_EQ(error(),
              "traces: '" + name +
                  "' is not a .csv, .tsv, .npy or .npz file, but looks meant for the "
                  "optional table 'hash'; convert it, or remove it to leave the table out");
    fs::remove("traces/" + name);
  }
}

TEST_F(Traces, AFileWithNoRowsDoesNotHideALookalike) {
  save("traces/hash.csv", "h\n");
  save("traces/hash.csv.gz", "");
  EXPECT_THAT(error(), HasSubstr("'hash.csv.gz' is not a .csv"));
}

TEST_F(Traces, TwoSlipsInALongNameAreFound) {
  air_.tables[1].name = "range_check";
  save("traces/RangeChecker.csv", "");
  EXPECT_THAT(error(), HasSubstr("'RangeChecker.csv' is no table's trace"));
}

TEST_F(Traces, SourcesProofsHiddenFilesAndTheAirAreNoTraces) {
  for (const std::string name : {"hash.py", ".hash.csv.swp", "~$hash.xlsx", "hash.json",
                                 "notes.txt", "hash.png", "hash.timeline.json", "hash.key"}) {
    save("traces/" + name, "h\n1\n2\n");
  }
  save("traces/hash.proof", "GYREPROF");
  air_.folder = "traces";
  air_.file_name = "hash.json";
  EXPECT_THAT(read().tables, ElementsAre(Key("cpu")));
}

TEST_F(Traces, EveryFormatIsReadAndOnlyAnOptionalTableMayHaveNoRows) {
  const std::string array = io::encode({"<u4", "(2,)", {7, 8}});
  const std::string empty = io::encode({"<f8", "(0,)"});
  const std::array<std::string, 3> cases[] = {
      {".tsv", "\th\n0\t7\n1\t8\n", "h\n"},
      {".NPY", array, empty},
      {".npz", io::zip({{"h.npy", array}}), io::zip({{"h.npy", empty}})}};
  for (const auto& [extension, with_rows, without] : cases) {
    save("traces/hash" + extension, with_rows);
    EXPECT_EQ(columns_of(read().tables.at("hash").values), (Columns{{7, 8}})) << extension;
    save("traces/hash" + extension, without);
    EXPECT_THAT(read().tables, ElementsAre(Key("cpu"))) << extension;
    fs::remove("traces/hash" + extension);
  }
  save("traces/hash.csv", "");  // Its writer may have been stopped.
  EXPECT_EQ(error(), "traces/hash.csv is empty");
  save("traces/cpu.csv", "a\n");
  EXPECT_EQ(error(), "traces/cpu.csv has no rows of values");
}

TEST_F(Traces, AFileOfRequiredPublicValuesMustGiveOne) {
  save("none.json", "{}");
  EXPECT_EQ(
      input_error([&] { read_public_values(air_, "none.json", kTestModulus); }),
      R"(none.json gives no public value, so it would require nothing; write as in {"input": 0})");
  air_.publics.clear();
  EXPECT_EQ(read_public_values(air_, "none.json", kTestModulus), PublicValues{});
}

TEST_F(Traces, OtherTablesFixedFilesAndUnrelatedFilesAreNotMisspellings) {
  save("traces/hash2.csv", "h\n1\n2\n");
  save("traces/hashes.csv", "other,k\nx,5\ny,6\n");
  save("traces/notes.csv", "");
  air_.tables[1].name = "hashe";
  EXPECT_THAT(read().tables, ElementsAre(Key("cpu"), Key("hash2")));
  EXPECT_EQ(columns_of(read_fixed_group(air_, air_.fixed_groups[0], kTestModulus)),
            (Columns{{5, 6}}));
}

TEST_F(Traces, PublicValuesAreNumbersOrStrings) {
  const std::pair<std::string, uint32_t> cases[] = {
      {"-1", kTestModulus - 1}, {"5.0", 5}, {R"("12")", 12}, {R"(" 0xff")", 255}};
  for (const auto& [json, value] : cases) {
    save("some.json", "\ufeff{\"output\": " + json + "}");
    EXPECT_EQ(read_public_values(air_, "some.json", kTestModulus),
              (PublicValues{{"output", value}}));
  }
}

TEST_F(Traces, WrongPublicValuesAreExplained) {
  const std::pair<std::string, std::string> cases[] = {
      {R"({"input": 3})", " lacks the public value 'output'"},
      {"[3, 4]", ": expected an object of public values by name, not a list"},
      {R"({"ouput": 4})", ", line 1: air.json has no public value 'ouput'; did you mean 'output'?"},
      {R"({"input": null})", ", line 1: public value 'input': expected an integer, not null"},
      {R"({"input": 1.5})", ", line 1: public value 'input': '1.5' is not a whole number"},
      {R"({"input": -2147483647})",
       ", line 1: public value 'input': '-2147483647' is out of range: its size must be below the "
       "modulus, 2147483647"},
  };
  for (const auto& [json, message] : cases) {
    save("traces/public.json", json);
    EXPECT_EQ(error(), "traces/public.json" + message);
  }
  fs::remove("traces/public.json");
  EXPECT_EQ(
      error(),
      R"(traces/public.json is missing; it gives the AIR's public values, as in {"input": 0})");
}

TEST(Examples, FixedFilesAreFoundBesideTheAirAndMatchTheTraces) {
  const Definition air = load_air("tests/stored/v1/air.json");
  const TraceFiles files = read_traces(air, "tests/stored/v1/traces", kTestModulus);
  EXPECT_EQ(files.public_values, (PublicValues{{"largest", 35}}));
  ASSERT_EQ(air.fixed_groups.size(), 1u);
  for (const Table& table : air.tables) {
    for (const uint32_t group : table.fixed_groups) {
      EXPECT_EQ(read_fixed_group(air, air.fixed_groups[group], kTestModulus).n_rows(),
                files.tables.at(table.name).values.n_rows());
    }
  }
}

}  // namespace
}  // namespace gyre::air
