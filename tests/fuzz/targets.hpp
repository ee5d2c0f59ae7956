#pragma once

// What libFuzzer and seeds_test.cpp run, in the project's root, whose files are the seeds.

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "gyre/base/error.hpp"

namespace gyre::fuzz {

using Inputs = std::vector<std::string>;

struct Target {
  std::string_view name;
  Inputs (*seeds)();
  void (*run)(std::string_view input);
};

std::vector<Target> text_targets();
std::vector<Target> proof_targets();
Target job_target();
std::vector<Target> all_targets();

// Ends the program, so that libFuzzer saves the input.
void require(bool holds, std::string_view promise);

// Text from the input must not reach a terminal as anything but text.
void require_printable(std::string_view message);

// Whether `read` returns. Its only other way out is a printable error that blames the input.
template <class Read>
bool accepts(Read read) {
  try {
    read();
    return true;
  } catch (const Error& error) {
    require(error.code() == ErrorCode::kInvalidInput, error.what());
    require_printable(error.what());
    return false;
  }
}

// Of the files in examples/ and tests/ whose paths end so, in the order of their paths.
std::vector<std::filesystem::path> paths_ending(std::string_view suffix);
Inputs files_ending(std::string_view suffix);

}  // namespace gyre::fuzz
