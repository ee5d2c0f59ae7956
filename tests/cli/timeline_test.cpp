#include "gyre/cli/commands/timeline.hpp"

#include <map>

#include "tests/support/program.hpp"

namespace gyre::cli {
namespace {

TEST(Timeline, PutsAGpusStreamsInLanesOfTheirOwnOnOneClock) {
  Timeline timeline("fri");
  const ProveReport report{
      .device = "gpu:1",
      .spans = {{"compute", "fri", 0, 5}, {"compute", "fri", 5, 2}, {"copy", "upload", 1, 3}}};
  const io::Json trace = io::parse_json(timeline.finish(report), "the timeline");
  std::map<std::string, std::string> lane_names;
  int origin_us = 0;
  std::vector<std::string> spans;
  for (const io::Json& event : trace.find("traceEvents")->items) {
    if (event.find("name")->text == "thread_name")
      lane_names[event.find("tid")->text] = event.find("args")->find("name")->text;
    if (event.find("ph")->text != "X") continue;
    const std::string& lane = lane_names.at(event.find("tid")->text);
    const int begin_us = std::stoi(event.find("ts")->text);
    if (lane == "host") {
      origin_us = begin_us;
      continue;
    }
    spans.push_back(fmt::format("{}: {} at {:.1f} for {:.1f}", lane, event.find("name")->text,
                                (begin_us - origin_us) / 1e3,
                                std::stod(event.find("dur")->text) / 1e3));
  }
  EXPECT_THAT(spans, testing::ElementsAre("gpu:1 compute: fri at 0.0 for 5.0",
                                          "gpu:1 compute: fri at 5.0 for 2.0",
                                          "gpu:1 copy: upload at 1.0 for 3.0"));
}

using TimelineFile = Cli;

TEST_F(TimelineFile, HasEveryStageInTheHostsLaneAndTheDevices) {
  use_example("range_check");
  const io::Json report = prove("--json --timeline t.json").json();
  const io::Json trace = io::parse_json(contents("t.json"), "t.json");
  std::map<std::string, std::string> lane_names;
  std::map<std::string, double> lane_ends_us;
  std::map<std::string, std::map<std::string, double>> stage_us;
  for (const io::Json& event : trace.find("traceEvents")->items) {
    const std::string& name = event.find("name")->text;
    if (name == "thread_name")
      lane_names[event.find("tid")->text] = event.find("args")->find("name")->text;
    if (event.find("ph")->text != "X") continue;
    const std::string& lane = lane_names.at(event.find("tid")->text);
    const double begin_us = std::stod(event.find("ts")->text);
    const double length_us = std::stod(event.find("dur")->text);
    EXPECT_GE(begin_us, lane_ends_us[lane]) << name;
    lane_ends_us[lane] = begin_us + length_us;
    stage_us[lane][name] += length_us;
  }
  EXPECT_TRUE(stage_us["host"].contains("reading"));
  for (const io::Json& stage : report.find("stages")->items) {
    const std::string& name = stage.find("name")->text;
    EXPECT_TRUE(stage_us["host"].contains(name)) << name;
    EXPECT_NEAR(stage_us["cpu compute"].at(name), 1000 * std::stod(stage.find("ms")->text), 2);
  }
}

TEST_F(TimelineFile, GivesEachOccurrenceOfARepeatedStageASpan) {
  use_example("fibonacci");
  ASSERT_EQ(gyre("prove air.json traces -o p --device cpu --protocol swirl --timeline t.json").code,
            0);
  const io::Json trace = io::parse_json(contents("t.json"), "t.json");
  std::map<std::string, std::vector<std::string>> lanes;
  for (const io::Json& event : trace.find("traceEvents")->items) {
    if (event.find("ph")->text != "X") continue;
    lanes[event.find("tid")->text].push_back(event.find("name")->text);
  }
  std::vector<std::string> expected = lanes.at("2");
  EXPECT_THAT(expected, testing::Contains("grinding").Times(testing::Gt(1)));
  expected.insert(expected.begin(), {"reading", "opening the device"});
  expected.emplace_back("writing");
  EXPECT_EQ(lanes.at("1"), expected);
}

TEST_F(TimelineFile, IsRefusedBeforeProvingIfItWouldReplaceAnotherFile) {
  use_example("fibonacci");
  expect_refusal(prove("--timeline air.json"), "is one of the inputs");
  expect_refusal(prove("--timeline ./p"), "is also that of the proof");
  expect_refusal(prove("--timeline absent/t.json"), "absent");
  EXPECT_FALSE(std::filesystem::exists("p"));
}

}  // namespace
}  // namespace gyre::cli
