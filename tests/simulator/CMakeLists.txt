set(Boost_USE_STATIC_LIBS ON)
find_package(Boost CONFIG REQUIRED COMPONENTS context)

# The real kernels, as C++, and the threads that run them.
list(TRANSFORM GYRE_KERNEL_FILES REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/gyre/kernels/\\0.cu"
  OUTPUT_VARIABLE kernels)
set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX)
gyre_layer(simulated_kernels SOURCES block.cpp ${kernels} USES gyre_base Boost::context)
target_include_directories(gyre_simulated_kernels PUBLIC ${PROJECT_SOURCE_DIR})
# Fibers would garble TSan's call stacks, and the simulator shows a kernel's races by itself.
target_compile_options(gyre_simulated_kernels PRIVATE -fno-sanitize=thread)
# The simulator finds kernels by name, and compiled pieces call block.cpp.
set_target_properties(gyre_simulated_kernels PROPERTIES CXX_VISIBILITY_PRESET default)

gyre_layer(simulator
  SOURCES device_memory.cpp gpu_spec.cpp machine.cpp simulated_driver.cpp streams.cpp
  USES gyre_gpu ${CMAKE_DL_LIBS} "$<LINK_LIBRARY:WHOLE_ARCHIVE,gyre_simulated_kernels>")
# An object, since a linker would not search a library for what it has weakly defined.
add_library(gyre_simulated_platform OBJECT platform.cpp)
gyre_compile_options(gyre_simulated_platform)
target_include_directories(gyre_simulated_platform PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(gyre_simulator INTERFACE $<TARGET_OBJECTS:gyre_simulated_platform>)
add_dependencies(gyre_simulator gyre_simulated_platform)
# Kernels are looked up by name, and compiled pieces call back into the program.
target_link_options(gyre_simulator INTERFACE LINKER:--export-dynamic)

# The program, on the GPUs that $GYRE_SIMULATED_GPUS describes: see machine.hpp.
add_executable(gyre_simulated $<TARGET_OBJECTS:gyre_program>)
target_link_libraries(gyre_simulated
  PRIVATE gyre_simulator $<TARGET_PROPERTY:gyre_program,LINK_LIBRARIES>)
set_target_properties(gyre_simulated PROPERTIES
  LINKER_LANGUAGE CXX RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# The library, likewise, for programs in Rust.
get_target_property(library_objects gyre_static SOURCES)
add_library(gyre_simulated_library SHARED EXCLUDE_FROM_ALL ${library_objects})
target_link_libraries(gyre_simulated_library PRIVATE gyre_simulator gyre_capi)
# Debian's static Boost is built for programs, whose symbols nothing can interpose.
target_link_options(gyre_simulated_library PRIVATE LINKER:-Bsymbolic)
set_target_properties(gyre_simulated_library PROPERTIES
  OUTPUT_NAME gyre LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/simulated)

gyre_tests(simulator SOURCES machine_test.cpp simulator_test.cpp USES gyre_simulator)

add_library(mock_nvml MODULE mock_nvml.cpp)
gyre_compile_options(mock_nvml)
set_target_properties(mock_nvml PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_sources(devices_test PRIVATE ${PROJECT_SOURCE_DIR}/src/gyre/gpu/driver/nvml_test.cpp)
add_dependencies(devices_test mock_nvml)
