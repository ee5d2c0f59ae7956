#pragma once

// How the commands show a statement, under either protocol.

#include <nlohmann/json.hpp>
#include <string>

#include "gyre/gyre.hpp"

namespace gyre::cli {

using Json = nlohmann::ordered_json;

// In ASCII, so that no control or direction character reaches a terminal. Paths may be any bytes.
inline std::string json_line(const Json& json) {
  return json.dump(-1, ' ', true, Json::error_handler_t::replace) + '\n';
}

void add_statement(Json& json, const Statement& statement);

// Indented lines.
std::string describe(const Statement& statement);

// The flags that give the settings, or the contents of a file for --params.
std::string settings_text(const Statement& statement);

// Until a verifier has matched them with an AIR's, a proof's names may be any bytes.
Statement with_printable_names(Statement statement);

}  // namespace gyre::cli
