#pragma once

// The JSON of statements and verdicts, which the program and the WebAssembly module both give: see
// docs/reference/json.md. It needs both protocols, so api/verdict_json.cpp defines it.

#include <nlohmann/json.hpp>

#include "gyre/api/verifier.hpp"

namespace gyre::protocol {

using Json = nlohmann::ordered_json;

// In ASCII, so that no control or direction character reaches a terminal. Paths may be any bytes.
std::string json_line(const Json& json);

void add_statement(Json& json, const Statement& statement);

// What `gyre verify --json` prints.
Json verdict_json(const Verdict& verdict);

}  // namespace gyre::protocol
