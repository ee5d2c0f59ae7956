# Only Emscripten links these, through web/CMakeLists.txt. They are listed here for clang-tidy.
gyre_layer(web SOURCES verify.cpp platform/host.cpp USES gyre_cpu gyre_shard gyre_verifier)
set_target_properties(gyre_web PROPERTIES EXCLUDE_FROM_ALL ON)
