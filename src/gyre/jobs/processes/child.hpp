#pragma once

#include <sys/types.h>

#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "gyre/base/utility.hpp"

namespace gyre::jobs {

// Another run of this program, with no standard input or output. Threads may share it.
class Child : public Immovable {
 public:
  // It inherits those descriptors, under the same numbers. `variables` are like "NAME=value", and
  // change its environment.
  Child(std::span<const std::string> words, std::span<const int> descriptors,
        std::span<const std::string> variables);
  // Waits for it to end.
  ~Child();

  bool has_ended();
  // Unless it has ended already. Returns how it ended, like "exited with code 3".
  std::string kill();

 private:
  void reap(int options);

  pid_t id_ = 0;
  std::mutex mutex_;
  std::optional<std::string> ending_;
};

}  // namespace gyre::jobs
