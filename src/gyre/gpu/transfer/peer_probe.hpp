#pragma once

#include <string>

#include "gyre/gpu/driver/driver.hpp"

namespace gyre::gpu {

// CUDA may grant peer access over a link that corrupts data without any error, as PCIe can with an
// IOMMU on. This has `reader`, which must have reached `owner`, read a pattern from the owner's
// memory by a copy and by a kernel, and then overwrite it. Returns what went wrong, or else
// nothing.
//
// It waits for both compute streams, takes no memory from a budget, and loads a function only in
// `reader`, so the owner's thread may be at work meanwhile.
std::string probe_peer_access(Driver& reader, Driver& owner);

}  // namespace gyre::gpu
