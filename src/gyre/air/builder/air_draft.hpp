#pragma once

// builder/ is behind the public AirBuilder, TableBuilder and Expr. A draft is an AIR file that is
// still being written. The builder only writes JSON: the parser then checks that text as it would
// any file, so a built AIR and its saved file are the same AIR.

#include <map>
#include <nlohmann/json.hpp>

#include "gyre/api/air_builder.hpp"

namespace gyre::detail {

struct LookupDraft {
  std::string bus;
  std::vector<Expr> values;
  Expr count;
  uint32_t weight = 1;
  std::optional<uint32_t> batch;
};

// Declarations go straight into `json`. Expressions wait, since their text depends on what the
// whole table shares.
struct TableDraft {
  std::string name;
  nlohmann::ordered_json json;
  std::map<std::string, Expr> names;
  std::vector<std::pair<std::string, Expr>> lets;
  std::vector<Expr> constraints;
  std::vector<LookupDraft> lookups;
};

struct AirDraft {
  nlohmann::ordered_json json;  // Its tables are kept apart, in `tables`.
  std::vector<std::shared_ptr<TableDraft>> tables;
  std::filesystem::path folder;  // Fixed columns' files are relative to it.
};

}  // namespace gyre::detail
