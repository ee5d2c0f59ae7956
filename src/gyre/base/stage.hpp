#pragma once

// The steps of a job that are timed and shown. Scripts read their names, so those never change.

#include <string>
#include <string_view>

namespace gyre {

enum class Stage {
  kReading,
  kOpeningDevice,
  kUpload,
  kPlan,
  kCachedColumns,
  kMainImport,
  kMainExtension,
  kMainTree,
  kWitness,
  kExtension,
  kTree,
  kGrinding,
  kLookupTrace,
  kLookupTree,
  kLookupSumchecks,
  kConstraints,
  kConstraintRounds,
  kColumnOpenings,
  kComposition,
  kSamples,
  kQuotients,
  kFri,
  kStacking,
  kWhirFolding,
  kWhirTrees,
  kOpenings,
  kDiagnosis,
  kSelfCheck,
  kChecking,
  kVerifying,
  kWriting,
};

constexpr std::string_view stage_name(Stage stage) {
  switch (stage) {
    case Stage::kReading: return "reading";
    case Stage::kOpeningDevice: return "opening the device";
    case Stage::kUpload: return "upload";
    case Stage::kPlan: return "plan";
    case Stage::kCachedColumns: return "cached columns";
    case Stage::kMainImport: return "main import";
    case Stage::kMainExtension: return "main extension";
    case Stage::kMainTree: return "main tree";
    case Stage::kWitness: return "witness";
    case Stage::kExtension: return "extension";
    case Stage::kTree: return "tree";
    case Stage::kGrinding: return "grinding";
    case Stage::kLookupTrace: return "lookup trace";
    case Stage::kLookupTree: return "lookup tree";
    case Stage::kLookupSumchecks: return "lookup sumchecks";
    case Stage::kConstraints: return "constraints";
    case Stage::kConstraintRounds: return "constraint rounds";
    case Stage::kColumnOpenings: return "column openings";
    case Stage::kComposition: return "composition";
    case Stage::kSamples: return "samples";
    case Stage::kQuotients: return "quotients";
    case Stage::kFri: return "fri";
    case Stage::kStacking: return "stacking";
    case Stage::kWhirFolding: return "whir folding";
    case Stage::kWhirTrees: return "whir trees";
    case Stage::kOpenings: return "openings";
    case Stage::kDiagnosis: return "diagnosis";
    case Stage::kSelfCheck: return "self-check";
    case Stage::kChecking: return "checking";
    case Stage::kVerifying: return "verifying";
    case Stage::kWriting: return "writing";
  }
  return {};
}

// By the device's clock, from the stage's first work to the next stage's.
struct StageTime {
  std::string name;
  double ms = 0;
};

// One piece of work on one of a device's streams, by the device's clock.
struct StreamSpan {
  std::string stream;   // "compute", or a GPU's "copy".
  std::string name;     // A stage's, or "upload".
  double begin_ms = 0;  // From the beginning of the first stage.
  double ms = 0;
};

}  // namespace gyre
