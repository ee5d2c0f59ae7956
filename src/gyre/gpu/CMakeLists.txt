gyre_layer(gpu
  SOURCES
    blocks.cpp columns.cpp fft.cpp gpu_ops.cpp hashing.cpp jit.cpp kernel_cache.cpp pieces.cpp
    pinned_pool.cpp poseidon2.cpp programs.cpp queue.cpp row_sums.cpp source_writer.cpp
    staging.cpp stand_in.cpp transfers.cpp uploader.cpp vectors.cpp
    host_import.cpp nvml.cpp packing_uploader.cpp peers.cpp platform.cpp relay.cpp run_packing.cpp
    peer_probe.cpp switches.cpp
  USES gyre_hal gyre_io Threads::Threads)
target_link_libraries(gyre_gpu PRIVATE gyre_highway OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})

# See toolkit.hpp. A linker prefers an object to the member of an archive.
gyre_layer(toolkit SOURCES toolkit.cpp)
target_compile_definitions(gyre_toolkit PRIVATE "GYRE_NVRTC_FOLDER=\"${GYRE_NVRTC_FOLDER}\"")
target_link_libraries(gyre_gpu PRIVATE gyre_toolkit)
add_library(gyre_no_toolkit OBJECT toolkit.cpp)
gyre_compile_options(gyre_no_toolkit)
target_compile_definitions(gyre_no_toolkit PRIVATE "GYRE_NVRTC_FOLDER=\"\"")

if(NOT GYRE_NVCC)
  target_sources(gyre_gpu PRIVATE no_cuda.cpp)
  return()
endif()

set(images)
foreach(name IN LISTS GYRE_KERNEL_FILES)
  gyre_compile_kernels(${PROJECT_SOURCE_DIR}/src/gyre/kernels/${name}.cu ${name}.fatbin)
  list(APPEND images ${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}.fatbin)
endforeach()
gyre_embed(gyre_gpu embedded_kernel_images ${images})

# All that a piece of a tape includes.
set(headers)
foreach(name kernels/compiled_sum kernels/kernel kernels/sum_frame kernels/tape_frame
    kernels/totals math/baby_bear math/field math/instruction math/m31 math/matrix_view math/planes
    math/portable math/qm31 math/quartic math/row_order math/row_sum)
  list(APPEND headers gyre/${name}.hpp ${PROJECT_SOURCE_DIR}/src/gyre/${name}.hpp)
endforeach()
gyre_embed(gyre_gpu embedded_kernel_headers ${headers})

target_sources(gyre_gpu PRIVATE
  cuda_api.cpp cuda_driver.cpp cuda_memory.cpp cuda_platform.cpp exit_hold.cpp nvrtc.cpp)
target_include_directories(gyre_gpu SYSTEM PRIVATE ${GYRE_CUDA_INCLUDE_DIR})
set_source_files_properties(cuda_driver.cpp PROPERTIES COMPILE_DEFINITIONS
  "GYRE_CUDA_ARCHITECTURES=\"${GYRE_CUDA_ARCHITECTURES}\"")
set_source_files_properties(nvrtc.cpp PROPERTIES COMPILE_DEFINITIONS
  "GYRE_NVRTC_NAME=\"${GYRE_NVRTC_NAME}\"")
