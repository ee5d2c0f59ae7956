#include "gyre/jobs/fleet/history.hpp"

#include <algorithm>

#include "gyre/jobs/fleet/result_message.hpp"

namespace gyre::jobs {

History History::of(const Json& json) {
  if (json.is_null()) return {};
  try {
    History history{json.at("holder"), json.at("handed_back"), json.at("vain_calls")};
    for (const Json& failure : json.at("failures")) {
      history.failures.push_back({failure.at("worker"), outcome_of(failure)});
    }
    return history;
  } catch (const Json::exception&) {
    return {};
  }
}

Json History::json() const {
  Json json{{"holder", holder},
            {"handed_back", n_handed_back},
            {"vain_calls", n_vain_calls},
            {"failures", Json::array()}};
  for (const auto& [worker, outcome] : failures) {
    json["failures"].emplace_back(message_of(outcome))["worker"] = worker;
  }
  return json;
}

const Outcome* History::failure_on(const std::string& worker) const {
  const auto failure = std::ranges::find(failures, worker, &Failure::worker);
  return failure == failures.end() ? nullptr : &failure->outcome;
}

uint64_t History::n_lost(uint64_t delivery_number) const {
  return delivery_number - std::min(delivery_number, n_handed_back + 1);
}

Outcome History::summed_up(const Outcome& latest, uint64_t delivery_number) const {
  uint64_t n_attempts = n_lost(delivery_number);
  Json faults = Json::array();
  const auto add = [&](const Json& result) {
    n_attempts += result.value("attempts", 0U);
    for (const Json& fault : result.value("faults", Json::array())) faults.push_back(fault);
  };
  for (const Failure& failure : failures) add(failure.outcome.result);
  if (!latest.failure) add(latest.result);

  // A worker that may not read the files has made no attempt, and knows no cause.
  const auto has_tried = [](const Failure& own) { return own.outcome.result.at("attempts") > 0; };
  const auto first = std::ranges::find_if(failures, has_tried);
  const bool is_verdict =
      !latest.failure || (latest.result.at("attempts") > 0 && exit_code_of(*latest.failure) < 3);
  Outcome sum = is_verdict || first == failures.end() ? latest : first->outcome;
  sum.result["attempts"] = n_attempts;
  if (!faults.empty()) sum.result["faults"] = faults;
  return sum;
}

}  // namespace gyre::jobs
