# The standalone Asio, for its thread pool. It is slow to compile, so no header includes it.
find_path(GYRE_ASIO_INCLUDE_DIR asio/thread_pool.hpp REQUIRED)
add_library(gyre_asio INTERFACE)
target_include_directories(gyre_asio SYSTEM INTERFACE ${GYRE_ASIO_INCLUDE_DIR})
target_link_libraries(gyre_asio INTERFACE Threads::Threads)

gyre_layer(gpu
  SOURCES
    gpu_ops.cpp driver/nvml.cpp driver/platform.cpp jit/jit.cpp jit/pieces.cpp jit/postponed.cpp
    jit/sweep_source.cpp
    ops/blocks.cpp ops/columns.cpp ops/fft.cpp ops/hashing.cpp ops/programs.cpp ops/queue.cpp
    ops/row_programs.cpp ops/row_sums.cpp ops/sum_steps.cpp ops/stand_in.cpp ops/sweeps.cpp ops/vectors.cpp
    transfer/peers.cpp transfer/pinned_memory.cpp transfer/staging.cpp transfer/transfers.cpp
    transfer/uploader.cpp
  USES gyre_hal gyre_io Threads::Threads)
target_link_libraries(gyre_gpu PRIVATE gyre_asio gyre_highway OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})

# See jit/compiler.hpp. A linker prefers an object to the member of an archive.
gyre_layer(toolkit SOURCES jit/toolkit.cpp)
target_compile_definitions(gyre_toolkit PRIVATE "GYRE_NVRTC_FOLDER=\"${GYRE_NVRTC_FOLDER}\"")
target_link_libraries(gyre_gpu PRIVATE gyre_toolkit)
add_library(gyre_no_toolkit OBJECT jit/toolkit.cpp)
gyre_compile_options(gyre_no_toolkit)
set_target_properties(gyre_no_toolkit PROPERTIES ${GYRE_HIDDEN})
target_compile_definitions(gyre_no_toolkit PRIVATE "GYRE_NVRTC_FOLDER=\"\"")

if(NOT GYRE_NVCC)
  target_sources(gyre_gpu PRIVATE driver/no_cuda.cpp)
  return()
endif()

set(images)
foreach(name IN LISTS GYRE_KERNEL_FILES)
  gyre_compile_kernels(${PROJECT_SOURCE_DIR}/src/gyre/kernels/${name}.cu ${name}.fatbin)
  list(APPEND images ${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}.fatbin)
endforeach()
gyre_embed(gyre_gpu embedded_kernel_images ${images})

# Every header that a generated kernel includes. NVRTC is given them from memory.
set(headers)
foreach(name kernels/compiled_sum kernels/kernel kernels/sweep kernels/sweep_frame
    kernels/tape_frame kernels/totals
    math/baby_bear math/field math/instruction math/m31 math/matrix_view math/planes math/portable
    math/qm31 math/quartic math/row_order math/sumcheck math/sweep_step)
  list(APPEND headers gyre/${name}.hpp ${PROJECT_SOURCE_DIR}/src/gyre/${name}.hpp)
endforeach()
gyre_embed(gyre_gpu embedded_kernel_headers ${headers})

target_sources(gyre_gpu PRIVATE
  driver/cuda_api.cpp driver/cuda_driver.cpp driver/cuda_memory.cpp driver/cuda_platform.cpp
  jit/nvrtc.cpp)
target_include_directories(gyre_gpu SYSTEM PRIVATE ${GYRE_CUDA_INCLUDE_DIR})
set_source_files_properties(driver/cuda_driver.cpp PROPERTIES COMPILE_DEFINITIONS
  "GYRE_CUDA_ARCHITECTURES=\"${GYRE_CUDA_ARCHITECTURES}\"")
set_source_files_properties(jit/nvrtc.cpp PROPERTIES COMPILE_DEFINITIONS
  "GYRE_NVRTC_NAME=\"${GYRE_NVRTC_NAME}\"")
