#pragma once

#include <vector>

#include "gyre/base/stage.hpp"
#include "gyre/hal/ops.hpp"

namespace gyre {

// The stopwatch of a device that uploads traces on a stream of their own.
class UploadStopwatch : public Stopwatch {
 public:
  // Waits for the uploads since the first mark, returns their times from that mark, and forgets
  // them. Call it before `take_intervals`, which forgets the mark.
  virtual std::vector<StreamSpan> take_uploads() = 0;
};

}  // namespace gyre
