set(Boost_USE_STATIC_LIBS ON)
find_package(Boost CONFIG REQUIRED COMPONENTS context)

# The real kernels, as C++, and the threads that run them.
list(TRANSFORM GYRE_KERNEL_FILES REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/gyre/kernels/\\0.cu"
  OUTPUT_VARIABLE kernels)
set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX)
gyre_layer(simulated_kernels SOURCES block.cpp ${kernels} USES gyre_base Boost::context)
target_include_directories(gyre_simulated_kernels PUBLIC ${PROJECT_SOURCE_DIR})

gyre_layer(simulator
  SOURCES device_memory.cpp host_compiler.cpp simulated_driver.cpp streams.cpp
  USES gyre_gpu ${CMAKE_DL_LIBS} "$<LINK_LIBRARY:WHOLE_ARCHIVE,gyre_simulated_kernels>")
# Kernels are looked up by name, and compiled pieces call back into the program.
target_link_options(gyre_simulator INTERFACE LINKER:--export-dynamic)

gyre_tests(simulator SOURCES simulator_test.cpp USES gyre_simulator)
