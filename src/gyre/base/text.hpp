#pragma once

#include <span>
#include <string>
#include <string_view>

namespace gyre {

// Users' text for a message: in single quotes, cut short if long, with control characters and
// invalid UTF-8 escaped so that it cannot leave its line.
std::string quote(std::string_view text);

// "; did you mean 'x'?" for the candidate nearest to a misspelt word, or nothing if none is near.
std::string suggest(std::string_view word, std::span<const std::string> candidates);

}  // namespace gyre
