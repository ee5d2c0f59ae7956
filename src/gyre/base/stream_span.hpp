#pragma once

#include <string>

namespace gyre {

// One piece of work on one of a device's streams, by the device's clock.
struct StreamSpan {
  std::string stream;   // "compute", or a GPU's "copy".
  std::string name;     // A stage's, or "upload".
  double begin_ms = 0;  // From the beginning of the first stage.
  double ms = 0;
};

}  // namespace gyre
