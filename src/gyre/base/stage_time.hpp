#pragma once

#include <string>

namespace gyre {

// By the device's clock, from the stage's first work to the next stage's.
struct StageTime {
  std::string name;
  double ms = 0;
};

}  // namespace gyre
