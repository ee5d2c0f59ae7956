# nvcc compiles device code only, and the results are embedded. Nothing links against CUDA, so the
# build needs just nvcc and two headers, and the program needs neither.

set(GYRE_NVCC "" CACHE FILEPATH "nvcc; empty to look for it, OFF to build for the CPU alone")
set(GYRE_CUDA_ARCHITECTURES "80 86 89 90 100 120" CACHE STRING "The GPUs to build for, as in sm_90")

# The files of src/gyre/kernels that define kernels.
set(GYRE_KERNEL_FILES blake2s blocks chunk_maps columns crowns fft fractions interpreter masks
  pointwise poseidon2 poseidon252 row_programs row_sums running_sum sampling transfers vectors)

if(GYRE_NVCC STREQUAL "")
  find_program(found_nvcc nvcc HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin NO_CACHE)
  set(GYRE_NVCC ${found_nvcc})
endif()
if(NOT GYRE_NVCC)
  message(WARNING "No CUDA toolkit: building for the CPU alone")
  return()
endif()

file(REAL_PATH ${GYRE_NVCC} real_nvcc)
cmake_path(GET real_nvcc PARENT_PATH toolkit)
cmake_path(GET toolkit PARENT_PATH toolkit)
file(GLOB target_folders ${toolkit}/targets/*)
find_path(GYRE_CUDA_INCLUDE_DIR nvrtc.h HINTS ${target_folders} ${toolkit} PATH_SUFFIXES include
  REQUIRED NO_CACHE)
find_path(GYRE_NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h HINTS ${GYRE_CUDA_INCLUDE_DIR} NO_CACHE)
if(NOT GYRE_NVTX_INCLUDE_DIR)
  message(WARNING "The CUDA toolkit has no NVTX: profilers will not show the stages")
endif()

execute_process(COMMAND ${GYRE_NVCC} --version OUTPUT_VARIABLE version COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCH "release (([0-9]+)\\.[0-9]+)" version "${version}")
if(CMAKE_MATCH_1 VERSION_LESS 12.8)
  message(FATAL_ERROR "${GYRE_NVCC} is CUDA ${CMAKE_MATCH_1}, and Gyre needs 12.8 or later")
endif()
message(STATUS "CUDA ${CMAKE_MATCH_1}, for ${GYRE_CUDA_ARCHITECTURES}")
set(GYRE_NVRTC_NAME libnvrtc.so.${CMAKE_MATCH_2})
find_path(GYRE_NVRTC_FOLDER ${GYRE_NVRTC_NAME} HINTS ${target_folders} ${toolkit}
  PATH_SUFFIXES lib lib64 NO_CACHE)

function(gyre_compile_kernels source image)
  separate_arguments(architectures UNIX_COMMAND ${GYRE_CUDA_ARCHITECTURES})
  # The first one's PTX lets the driver serve any later GPU that is not listed.
  list(GET architectures 0 first)
  set(targets -gencode=arch=compute_${first},code=compute_${first})
  foreach(architecture IN LISTS architectures)
    list(APPEND targets -gencode=arch=compute_${architecture},code=sm_${architecture})
  endforeach()
  add_custom_command(OUTPUT ${image}
    COMMAND ${GYRE_NVCC} -std=c++20 -fatbin ${targets} -ccbin ${CMAKE_CXX_COMPILER}
      "$<$<BOOL:${GYRE_WARNINGS_AS_ERRORS}>:--Werror=all-warnings>" -I${PROJECT_SOURCE_DIR}/src
      -MD -MF ${image}.d -MT ${CMAKE_CURRENT_BINARY_DIR}/${image} ${source} -o ${image}
    DEPENDS ${source} DEPFILE ${image}.d COMMAND_EXPAND_LISTS VERBATIM)
endfunction()
