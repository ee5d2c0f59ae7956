#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include "gyre/air/traces/trace_view.hpp"
#include "gyre/api/air.hpp"
#include "gyre/api/device.hpp"

namespace gyre {

using PublicValues = std::map<std::string, uint32_t>;

struct Trace {
  TraceView view;  // It has the AIR's `columns`, in their order.
  // Both may be empty. The first keeps the view's memory alive, and messages cite the second.
  std::shared_ptr<const void> owner;
  std::string origin;
};

struct Traces {
  // By name, the inputs' too. An absent optional table, and one without `columns`, has no entry.
  std::map<std::string, Trace> tables;
  PublicValues public_values;
};

// Reads a folder as docs/reference/traces.md describes it.
GYRE_API Traces load_traces(const Air& air, const std::filesystem::path& folder);

// A copy on the device, in the form that the AIR's protocol reads there, for any number of proofs.
GYRE_API Traces upload_traces(const Device& device, const Air& air, const Traces& traces);

// Reads a file like public.json. It may leave some of the AIR's public values out, but not all.
GYRE_API PublicValues load_public_values(const Air& air, const std::filesystem::path& path);

}  // namespace gyre
