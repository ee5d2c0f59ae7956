#include "tests/support/batch_command.hpp"

namespace gyre::cli {
namespace {

TEST_F(BatchCli, ResultsComeInOrderWithTheirIdsAndProveGivesTheSameBytes) {
  ASSERT_EQ(gyre("key air.json traces -o k --device cpu --pow-bits 1 --queries 99").code, 0);
  const std::string lines =
      job("a", R"("id": "first \"job\"")") + job("b", R"("protocol": "swirl", "id": 7)") +
      job("c", R"("settings": {"pow-bits": 2, "log_blowup": 2, "hash": null})") +
      job("d", R"("key": "k", "id": null)");
  const BatchOutcome outcome = batch(lines, "--workers 2 --schedule round-robin --report r");
  ASSERT_EQ(outcome.code, 0) << outcome.errors;
  EXPECT_THAT(outcome.all("out"), ElementsAre("a", "b", "c", "d"));
  EXPECT_THAT(outcome.all("id"), ElementsAre("first \"job\"", "7", "", ""));
  EXPECT_THAT(outcome.all("ok"), Each("true"));
  EXPECT_THAT(outcome.errors, testing::ContainsRegex("4 proved, 0 skipped.* proofs a second"));
  const io::Json report = io::read_json("r", 1 << 20);
  for (const io::Json& worker : report.find("workers")->items) {
    EXPECT_EQ(worker.find("proofs")->text, "2");
  }
  EXPECT_EQ(contents("a"), single_proof());
  EXPECT_EQ(contents("b"), single_proof("--protocol swirl --preset test"));
  EXPECT_EQ(contents("c"), single_proof("--pow-bits 2 --log-blowup 2 --queries 92"));
  EXPECT_EQ(contents("d"), single_proof("--key k"));
}

TEST_F(BatchCli, PathsAreRelativeToTheFileHoweverItWasSaved) {
  const std::string line = R"({"air": "../air.json", "traces": "../traces", "out": "p"})";
  const std::u16string wide(line.begin(), line.end());
  for (const std::string& text : {"\xef\xbb\xbf\r\n \t\r\n" + line + "\r\n\r\n", "\r\r" + line,
                                  io::utf16(u"\ufeff\n\n" + wide + u"\r\n", false)}) {
    fs::remove_all("inner");
    io::save("inner/jobs", text);
    const BatchOutcome outcome(gyre(std::string("batch inner/jobs --device cpu") + kQuickFlags));
    EXPECT_THAT(outcome.all("line"), ElementsAre("3")) << outcome.errors;
    EXPECT_TRUE(fs::exists("inner/p"));
  }
}

TEST_F(BatchCli, AFileThatIsNotLinesOfJobsIsRefusedBeforeAnyWork) {
  const std::pair<std::string, std::string> cases[] = {
      {"\n{\"air\": 'a'}", "jobs, line 3, column 9: JSON strings need straight double quotes"},
      {"{\n\"air\": \"a\"}", "each job is one JSON object, on a line of its own"},
      {"[1]", "jobs, line 2: this is a list"},
      {R"({"out": "a", "out": "b"})", "line 2, column 14: the key 'out' is repeated"},
      {std::string(70000, ' ') + "{}", "line 2: it is longer than the limit of 65536 bytes"}};
  for (const auto& [line, cause] : cases) expect_refusal(batch(job("p") + line), cause);
  expect_refusal(batch(job("p"), "--schedule fastest"), "--schedule takes dynamic");
  expect_refusal(batch(job("p"), "--workers 0"), "the number of workers is 0");
  expect_refusal(batch(job("p"), "--hash md5"), "md5");
  expect_refusal(batch(job("p"), "--report air.json"), "one of the batch's inputs");
  expect_refusal(gyre("batch absent"), "cannot read absent");
  fs::resize_file("jobs", (size_t{64} << 20) + 1);
  expect_refusal(gyre("batch jobs"), "larger than the limit of 64 MiB");
  EXPECT_FALSE(fs::exists("p"));
}

TEST_F(BatchCli, ABadJobFailsAloneAndIsNotRetried) {
  fs::copy("traces", "false");
  io::save("false/public.json", R"({"largest": 36})");
  const std::string air = contents("air.json");
  const std::pair<std::string, std::string> cases[] = {
      {job("b", R"("setings": {})"), "line 2: unknown key 'setings'; did you mean 'settings'?"},
      {job("b", R"("settings": {"querys": 1})"), "did you mean 'queries'?"},
      {job("b", R"("settings": {"queries": -1})"), "'queries' must be an integer"},
      {job("b", R"("settings": {"pow-bits": 1, "pow_bits": 2})"), "'pow_bits' is repeated"},
      {job("b", R"("settings": 5)"), "'settings' must be an object"},
      {job("b", R"("id": 1.5)"), "'id' must be a string or a whole number"},
      {job(""), "'out' must be a path"},
      {R"({"air": "air.json", "out": "b"})"
       "\n",
       "the key 'traces' is missing"},
      {job("./traces/../a"), "is also that of the job on line 1"},
      {job("jobs"), "one of the batch's inputs"},
      {job("air.json"), "one of the batch's inputs"},
      {job("false/list.npy"), "one of the batch's inputs"},
      {job("gaps.csv"), "one of the batch's inputs"},
      {job("/dev/stdout"), "standard output, which has the results"},
      {job("absent/b"), "the folder absent does not exist"},
      {job("c", R"("settings": {"preset": "app"})"), "is a setting of swirl"},
      {job("d", R"("protocol": "groth16")"), "there is no protocol"},
      {R"({"air": "air.json", "traces": "false", "out": "e"})"
       "\n",
       "the traces break the AIR"}};
  std::string lines = job("a");
  for (const auto& [line, cause] : cases) lines += line;
  const BatchOutcome outcome = batch(lines + job("z"));
  EXPECT_EQ(outcome.code, 2);
  ASSERT_EQ(outcome.results.size(), std::size(cases) + 2);
  for (size_t i = 0; i < std::size(cases); ++i) {
    EXPECT_THAT(outcome.all("error")[i + 1], HasSubstr(cases[i].second));
    EXPECT_EQ(outcome.all("ok")[i + 1], "false");
  }
  EXPECT_THAT(outcome.all("attempts"), Each(testing::AnyOf("0", "1")));
  EXPECT_EQ(contents("a"), contents("z"));
  EXPECT_EQ(contents("air.json"), air);
  EXPECT_FALSE(fs::exists("e"));
}

TEST_F(BatchCli, OnlyAProofThatIsValidForItsInputsIsSkipped) {
  const auto replace = [](const char* path, const std::string& from, const std::string& to) {
    io::save(path, replaced(contents(path), from, to));
  };
  const std::string lines = job("c") + job("s", R"("protocol": "swirl")");
  const auto skipped = [&](const std::string& flags = "") {
    return batch(lines, flags).all("skipped");
  };
  EXPECT_THAT(skipped(), ElementsAre("false", "false"));
  const fs::file_time_type written = fs::last_write_time("c");
  io::save("traces/list.csv", contents("traces/list.csv") + "\n");  // The values are the same.
  EXPECT_THAT(skipped("--workers 2"), ElementsAre("true", "true"));
  EXPECT_EQ(fs::last_write_time("c"), written);

  // Another witness of the very same statement.
  replace("traces/list.csv", "31,4,4\n4,5,1", "4,4,4\n31,5,1");
  EXPECT_THAT(skipped(), ElementsAre("false", "false"));
  EXPECT_EQ(contents("c"), single_proof());
  replace("air.json", "sorted - largest", "largest - sorted");
  EXPECT_THAT(skipped(), ElementsAre("false", "false"));
  replace("gaps.csv", "15", "99");
  EXPECT_THAT(skipped(), ElementsAre("false", "false"));

  io::save("c", flipped(contents("c"), fs::file_size("c") / 2));
  EXPECT_THAT(skipped(), ElementsAre("false", "true"));
  fs::resize_file("s", 100);
  EXPECT_THAT(skipped(), ElementsAre("true", "false"));
  EXPECT_THAT(skipped("--fold-step 2"), ElementsAre("false", "true"));
  EXPECT_THAT(skipped("--fold-step 2 --log-stack 9"), ElementsAre("true", "false"));

  replace("traces/public.json", "35", "36");
  const BatchOutcome broken = batch(lines, "--fold-step 2 --log-stack 9");
  EXPECT_THAT(broken.all("ok"), ElementsAre("false", "false"));
  EXPECT_EQ(broken.code, 1);
}

TEST_F(BatchCli, AFailureOfTheMachineOutranksAWrongJobInTheExitCode) {
  EXPECT_EQ(batch(job("") + job("p") + job(""), "--memory 1").code, 3);
}

TEST_F(BatchCli, AStreamsReportReplacesAnEarlierOneWhateverTheOrderOfItsKeys) {
  io::save("r", R"({"workers": [], "proofs": 7, "ok": true})");
  EXPECT_EQ(gyre("batch - --device cpu --report r </dev/null").code, 0);
  EXPECT_THAT(contents("r"), HasSubstr(R"("proofs":0)"));
}

TEST_F(BatchCli, APathOfAnyBytesReachesTheWorker) {
  io::save("caf\xe9/jobs", R"({"air": "../air.json", "traces": "../traces", "out": "p"})");
  EXPECT_EQ(gyre(std::string("batch caf\xe9/jobs --device cpu") + kQuickFlags).code, 0);
  EXPECT_EQ(contents("caf\xe9/p"), single_proof());
}

}  // namespace
}  // namespace gyre::cli
