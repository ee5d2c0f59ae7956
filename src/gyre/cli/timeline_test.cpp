#include <map>

#include "gyre/cli/test_support.hpp"

namespace gyre::cli {
namespace {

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

TEST_F(TimelineFile, IsRefusedBeforeProvingIfItWouldReplaceAnotherFile) {
  use_example("fibonacci");
  expect_refusal(prove("--timeline air.json"), "is one of the inputs");
  expect_refusal(prove("--timeline ./p"), "are one file");
  expect_refusal(prove("--timeline absent/t.json"), "absent");
  EXPECT_FALSE(std::filesystem::exists("p"));
}

}  // namespace
}  // namespace gyre::cli
