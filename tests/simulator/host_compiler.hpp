#pragma once

#include "gyre/gpu/jit/compiler.hpp"

namespace gyre::simulator {

// Stands in for NVRTC: builds a shared object with `c++`. The working directory must be the
// project's root.
class HostCompiler final : public gpu::Compiler {
 public:
  std::string identity() const override;
  std::string compile(const std::string& source) const override;
};

}  // namespace gyre::simulator
