#pragma once

// The insides of the builders. This header is not public.

#include <map>

#include "gyre/api/air_builder.hpp"
#include "gyre/io/json.hpp"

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
  io::Json json;
  std::map<std::string, Expr> names;
  std::vector<std::pair<std::string, Expr>> lets;
  std::vector<Expr> constraints;
  std::vector<LookupDraft> lookups;
};

struct AirDraft {
  io::Json json;  // Its list of tables is empty.
  std::vector<std::shared_ptr<TableDraft>> tables;
  std::filesystem::path folder;  // Fixed columns' files are relative to it.
};

inline io::Json json_string(std::string text, std::string key = {}) {
  return {.kind = io::Json::Kind::kString, .key = std::move(key), .text = std::move(text)};
}

inline io::Json json_number(uint64_t value, std::string key) {
  return {.kind = io::Json::Kind::kNumber, .key = std::move(key), .text = std::to_string(value)};
}

// An object's member, which is added empty if it is missing.
io::Json& member(io::Json& object, const std::string& key,
                 io::Json::Kind kind = io::Json::Kind::kList);

// The text of the AIR file.
std::string write_air(const AirDraft& air);

}  // namespace gyre::detail
