# Compiles the verifier with Emscripten. tools/web.sh runs this, and makes the module and the page
# from its output.
cmake_minimum_required(VERSION 3.25)
project(gyre_web LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
cmake_path(SET src NORMALIZE ${PROJECT_SOURCE_DIR}/../src)

# The host's include folder has its C library too, so only these are shown to the compiler.
set(libraries ${PROJECT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${libraries}/linux)
foreach(name fmt hwy nlohmann linux/magic.h)
  string(MAKE_C_IDENTIFIER GYRE_${name} path)
  find_file(${path} ${name} PATHS /usr/local/include /usr/include
    NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  file(CREATE_LINK ${${path}} ${libraries}/${name} SYMBOLIC)
endforeach()

# gyre_sources(FOLDER NAME...) adds files of src/gyre to `sources`. A name may be a pattern.
function(gyre_sources folder)
  list(TRANSFORM ARGN REPLACE ".+" "${src}/gyre/${folder}/\\0.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB found CONFIGURE_DEPENDS ${patterns})
  list(FILTER found EXCLUDE REGEX "_test[.]cpp$")
  set(sources ${sources} ${found} PARENT_SCOPE)
endfunction()

# The verifier.
gyre_sources(web verify platform/*)
gyre_sources(base text timer)
gyre_sources(io *)
gyre_sources(math hash packed/*)
gyre_sources(air * parse/* compute/* traces/*)
gyre_sources(protocol inputs plain_air state verify)
gyre_sources(circle * format/* verifier/*)
gyre_sources(swirl * format/* keygen/* verifier/*)
gyre_sources(api files verdict_json)
# What commits to fixed columns when there is no key. The linker drops the rest of the provers.
gyre_sources(circle driver/fixed_columns prover/commitment_builder prover/stark_prover)
gyre_sources(swirl driver/fixed_columns prover/chunk_polynomials prover/prover)
gyre_sources(shard blocks owners pages rank table trace_rows transforms fri/extender
  fri/imports fri/leaf_prefix fri/masking fri/merkle_tree sumcheck/codeword
  sumcheck/stacked_matrix sumcheck/vectors)
gyre_sources(hal *)
gyre_sources(cpu *)
# web/platform/host.cpp takes the place of these.
list(FILTER sources EXCLUDE REGEX "/(cpu/host_pool|io/npz)[.]cpp$")

# MEMORY64=2 compiles for 64-bit pointers, so that size_t is as wide as the verifier assumes, and then
# lowers the result to a 32-bit memory, which Node.js 20 and Safari need. There is no -msimd128,
# since Binaryen 121 cannot lower its loads.
set(machine -sMEMORY64=2 -fwasm-exceptions -Os)

add_executable(verifier ${sources})
set_target_properties(verifier PROPERTIES SUFFIX .mjs)
target_include_directories(verifier PRIVATE ${src} ${src}/gyre/web/platform)
target_include_directories(verifier SYSTEM PRIVATE ${libraries})
target_compile_definitions(verifier PRIVATE NDEBUG HWY_COMPILE_ONLY_STATIC
  # Clang 20 and later refuse fmt 9's checks of format strings, which the native build makes anyway.
  FMT_CONSTEVAL=
  "FMT_STATIC_THOUSANDS_SEPARATOR=','")  # Leaves out the standard library's locales.
# libc++ 19 counts std::stop_token as experimental.
target_compile_options(verifier PRIVATE ${machine} -fopenmp-simd -D_LIBCPP_ENABLE_EXPERIMENTAL
  -Wall -Wshorten-64-to-32 -Werror=shift-count-overflow -Wno-pass-failed
  "SHELL:-Xclang -fno-pch-timestamp")
target_precompile_headers(verifier PRIVATE
  <algorithm> <array> <bit> <charconv> <chrono> <filesystem> <functional> <map> <memory> <mutex>
  <numeric> <optional> <set> <span> <stop_token> <string> <unordered_map> <variant> <vector>
  <fmt/format.h>)
target_link_options(verifier PRIVATE ${machine} --no-entry
  -Wno-version-check  # conda-forge has no Binaryen as late as Emscripten expects.
  -sEXPORTED_FUNCTIONS=_gyre_web_verify,_malloc -sEXPORTED_RUNTIME_METHODS=FS,HEAPU8,UTF8ToString
  -sMODULARIZE -sEXPORT_ES6 -sENVIRONMENT=web -sINCOMING_MODULE_JS_API=instantiateWasm
  -sDYNAMIC_EXECUTION=0 -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=2GB
  # Unchecked, an overflow of the stack would overwrite other memory and go on.
  -sSTACK_SIZE=8MB -sSTACK_OVERFLOW_CHECK=2)

# Only a profiler reads its field.
set_source_files_properties(${src}/gyre/base/timer.cpp PROPERTIES
  COMPILE_OPTIONS -Wno-unused-private-field)
# Only Linux has this. Elsewhere the seek is refused, and there is no writer to wait for.
set_source_files_properties(${src}/gyre/io/byte_source.cpp PROPERTIES COMPILE_DEFINITIONS SEEK_DATA=3)
