#pragma once

#include <span>
#include <string>
#include <string_view>

#include "gyre/base/utility.hpp"

namespace gyre::gpu {

// Turns a kernel's source into an image for Driver::load_function. Several threads may call it.
class Compiler : public Polymorphic {
 public:
  // All that an image depends on besides the source: the version, the options and the headers.
  virtual std::string identity() const = 0;
  virtual std::string compile(const std::string& source) const = 0;
};

struct EmbeddedFile {
  const char* name;
  std::string_view contents;
};

// Both are made by cmake/Embed.cmake.
std::span<const EmbeddedFile> embedded_kernel_images();
std::span<const EmbeddedFile> embedded_kernel_headers();

// Where the toolkit that built Gyre keeps NVRTC. It is empty in the installed program and the
// shared library, since on another machine that path could be anybody's.
const char* toolkit_library_folder();

}  // namespace gyre::gpu
