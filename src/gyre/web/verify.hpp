#pragma once

// web/ is the C++ side of the WebAssembly module, and this is its one entry point. The top-level
// folder web/ has the module's build and its JavaScript: see docs/guide/browser.md.

#include <cstddef>
#include <cstdint>

// Returns the line that `gyre verify --json` prints, which is valid until the next call. If an
// error prevents a verdict, and there is no key, `missing_files` lists the AIR's fixed files that
// are not in the working directory.
//
// `key`, `public_path`, `protocol` and `min_security_bits` may each be null.
extern "C" const char* gyre_web_verify(const char* air, size_t air_bytes, const char* proof,
                                       size_t proof_bytes, const char* key, size_t key_bytes,
                                       const char* public_path, const char* protocol,
                                       const uint32_t* min_security_bits);
