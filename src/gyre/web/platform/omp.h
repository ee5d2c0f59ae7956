#pragma once

// Emscripten has no OpenMP. Parallel loops run in order, and this is the one call made inside them.

extern "C" int omp_get_thread_num();
