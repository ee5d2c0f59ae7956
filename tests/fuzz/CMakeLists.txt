set(gyre ${PROJECT_SOURCE_DIR}/src/gyre)
set(sources job_target.cpp proof_targets.cpp targets.cpp text_targets.cpp
  ${gyre}/jobs/air/air_job_line.cpp ${gyre}/jobs/files/job_file.cpp)
set(libraries gyre_verifier)

gyre_tests(fuzz_seeds SOURCES seeds_test.cpp ${sources} USES ${libraries})

# Every build compiles libFuzzer's entry points, but only the preset `fuzz` can link them.
add_library(gyre_fuzz_main OBJECT main.cpp)
gyre_compile_options(gyre_fuzz_main)
gyre_precompile(gyre_fuzz_main source)
target_include_directories(gyre_fuzz_main PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(gyre_fuzz_main PUBLIC ${libraries})
if(NOT GYRE_FUZZ)
  return()
endif()

add_executable(gyre_fuzz ${sources})
gyre_compile_options(gyre_fuzz)
gyre_precompile(gyre_fuzz source)
target_link_libraries(gyre_fuzz PRIVATE gyre_fuzz_main)
target_link_options(gyre_fuzz PRIVATE -fsanitize=fuzzer)

# Hashes have no branches to discover, and tracing their comparisons would take most of a run.
target_compile_options(gyre_math PRIVATE -fno-sanitize=fuzzer-no-link -DHWY_COMPILE_ONLY_STATIC)
set_target_properties(gyre_math PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
# These are nearly all nlohmann/json, whose instrumenting would be a sixth of the build.
set_source_files_properties(${gyre}/circle/format/proof_json.cpp ${gyre}/swirl/format/statement_json.cpp
  TARGET_DIRECTORY gyre_circle gyre_swirl
  PROPERTIES COMPILE_OPTIONS "-O0;-fno-sanitize=fuzzer-no-link" SKIP_PRECOMPILE_HEADERS ON)
