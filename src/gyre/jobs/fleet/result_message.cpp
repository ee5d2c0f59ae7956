#include "gyre/jobs/fleet/result_message.hpp"

#include <algorithm>
#include <array>

namespace gyre::jobs {
namespace {

using Cause = std::pair<ErrorCode, std::string_view>;

constexpr std::array kCauses{Cause{ErrorCode::kUnsatisfied, "unsatisfied"},
                             Cause{ErrorCode::kInvalidInput, "invalid_input"},
                             Cause{ErrorCode::kOutOfMemory, "out_of_memory"},
                             Cause{ErrorCode::kDevice, "device"},
                             Cause{ErrorCode::kCancelled, "cancelled"},
                             Cause{ErrorCode::kInternal, "internal"}};

}  // namespace

std::string_view outcome_name(const Outcome& outcome) {
  if (outcome.failure) return std::ranges::find(kCauses, *outcome.failure, &Cause::first)->second;
  return outcome.result.value("skipped", false) ? "skipped" : "proved";
}

Json message_of(const Outcome& outcome) {
  Json message = outcome.result;
  message["outcome"] = outcome_name(outcome);
  message["notes"] = outcome.notes;
  return message;
}

Outcome outcome_of(Json message) {
  try {
    Outcome outcome{.notes = message.at("notes")};
    if (!message.at("ok").get<bool>()) {
      const auto* cause =
          std::ranges::find(kCauses, message.at("outcome").get<std::string>(), &Cause::second);
      outcome.failure = cause == kCauses.end() ? ErrorCode::kInternal : cause->first;
      message["error"] = message.at("error").get<std::string>();
    }
    message["attempts"] = message.at("attempts").get<uint32_t>();
    for (const char* key : {"out", "id", "outcome", "notes"}) message.erase(key);
    outcome.result = std::move(message);
    return outcome;
  } catch (const Json::exception&) {
    return Outcome::of_refusal(
        {ErrorCode::kInternal, "the queue has a result that no worker wrote"});
  }
}

}  // namespace gyre::jobs
