#pragma once

namespace gyre::gpu {

// Where the toolkit that built Gyre keeps NVRTC. It is empty in the installed program and the
// shared library, since on another machine that path could be anybody's.
const char* toolkit_library_folder();

}  // namespace gyre::gpu
