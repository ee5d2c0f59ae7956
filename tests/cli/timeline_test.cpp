#include "gyre/cli/commands/timeline.hpp"

#include <algorithm>
#include <map>

#include "tests/support/program.hpp"

namespace gyre::cli {
namespace {

struct Span {
  std::string lane_id;
  std::string lane;
  std::string name;
  double begin_us;
  double us;
};

std::vector<Span> spans_in(const std::string& text) {
  const io::Json trace = io::parse_json(text, "the timeline");
  std::map<std::string, std::string> lanes;
  std::vector<Span> spans;
  for (const io::Json& event : trace.find("traceEvents")->items) {
    const auto at = [&](const char* key) { return event.find(key)->text; };
    if (at("name") == "thread_name") lanes[at("tid")] = event.find("args")->find("name")->text;
    if (at("ph") != "X") continue;
    spans.push_back(
        {at("tid"), lanes.at(at("tid")), at("name"), std::stod(at("ts")), std::stod(at("dur"))});
  }
  return spans;
}

TEST(Timeline, PutsAGpusStreamsInLanesOfTheirOwnOnOneClock) {
  Timeline timeline("fri");
  const ProveReport report{
      .device = "gpu:1",
      .spans = {{"compute", "fri", 0, 5}, {"compute", "fri", 5, 2}, {"copy", "upload", 1, 3}}};
  double origin_us = 0;
  std::vector<std::string> spans;
  for (const auto& [id, lane, name, begin_us, us] : spans_in(timeline.finish(report))) {
    if (lane == "host") {
      origin_us = begin_us;
      continue;
    }
    spans.push_back(fmt::format("{}: {} at {:.1f} for {:.1f}", lane, name,
                                (begin_us - origin_us) / 1e3, us / 1e3));
  }
  EXPECT_THAT(spans,
              ElementsAre("gpu:1 compute: fri at 0.0 for 5.0", "gpu:1 compute: fri at 5.0 for 2.0",
                          "gpu:1 copy: upload at 1.0 for 3.0"));
}

using TimelineFile = Cli;

TEST_F(TimelineFile, HasEveryStageInTheHostsLaneAndTheDevices) {
  use_example("range_check");
  const io::Json report = prove("--json --timeline t.json").json();
  std::map<std::string, double> lane_ends_us;
  std::map<std::string, std::map<std::string, double>> stage_us;
  for (const auto& [id, lane, name, begin_us, length_us] : spans_in(contents("t.json"))) {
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
  std::map<std::string, std::vector<std::string>> lanes;
  for (const Span& span : spans_in(contents("t.json"))) lanes[span.lane_id].push_back(span.name);
  std::vector<std::string> expected = lanes.at("2");
  EXPECT_THAT(expected, Contains("grinding").Times(testing::Gt(1)));
  expected.insert(expected.begin(), {"reading", "opening the device"});
  expected.emplace_back("writing");
  EXPECT_EQ(lanes.at("1"), expected);
}

TEST_F(TimelineFile, CountsTheBalanceOfComputedTracesUnderTheSelfCheck) {
  use_example("range_check");
  const io::Json report = prove("--json --timeline t.json").json();
  std::vector<std::string> last_on_host;
  for (const Span& span : spans_in(contents("t.json"))) {
    if (span.lane != "host") continue;
    if (span.name == "openings") last_on_host.clear();
    last_on_host.push_back(span.name);
  }
  EXPECT_THAT(last_on_host, ElementsAre("openings", "self-check", "self-check", "writing"));
  const auto name_of = [](const io::Json& stage) { return stage.find("name")->text; };
  EXPECT_EQ(std::ranges::count(report.find("stages")->items, "self-check", name_of), 1);
}

TEST_F(TimelineFile, IsRefusedBeforeProvingIfItWouldReplaceAnotherFile) {
  use_example("fibonacci");
  expect_refusal(prove("--timeline air.json"), "is one of the inputs");
  expect_refusal(prove("--timeline ./p"), "is also that of the proof");
  expect_refusal(prove("--timeline absent/t.json"), "absent");
  EXPECT_FALSE(fs::exists("p"));
}

}  // namespace
}  // namespace gyre::cli
