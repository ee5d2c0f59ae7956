#pragma once

// Gyre is compiled with hidden visibility. This marks a class or function of the C++ interface that
// has code in the shared library. Plain structs, templates and inline functions need no mark.
#define GYRE_API __attribute__((visibility("default")))
