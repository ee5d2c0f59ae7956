# The whole of Gyre as one library, from the objects that its layers have compiled.

# Sets `layers` to those that `target` uses, itself included, and `dependencies` to all else.
function(gyre_find_layers target)
  set(pending ${target})
  set(layers)
  set(dependencies)
  while(pending)
    list(POP_FRONT pending name)
    if(name IN_LIST layers OR name IN_LIST dependencies)
      continue()
    endif()
    set(type)
    if(name MATCHES "^gyre_")
      get_target_property(type ${name} TYPE)
      get_property(aliased TARGET ${name} PROPERTY ALIASED_TARGET)
      if(aliased)
        set(name ${aliased})
      endif()
    endif()
    if(type STREQUAL "STATIC_LIBRARY")
      list(APPEND layers ${name})
      get_property(used TARGET ${name} PROPERTY LINK_LIBRARIES)
      list(APPEND pending ${used})
    else()
      list(APPEND dependencies ${name})
    endif()
  endwhile()
  return(PROPAGATE layers dependencies)
endfunction()

gyre_find_layers(gyre_verifier)
if(gyre_hal IN_LIST layers)
  message(FATAL_ERROR "The verifier's library must not link any device's code")
endif()

gyre_find_layers(gyre_capi)
list(TRANSFORM layers REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)

# For rust/gyre-sys, whose programs then need no library of ours at run time.
add_library(gyre_static STATIC ${objects})
set_target_properties(gyre_static PROPERTIES
  OUTPUT_NAME gyre ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LINKER_LANGUAGE CXX
  EXCLUDE_FROM_ALL ON)

# The C interface keeps its symbols for as long as its major version. C++'s structs may change with
# any release, so a program that uses them loads only the release that it was linked with.
# Visibility decides what is exported. The script gives the versions, and hides the instances of the
# standard library's templates. Its C++ patterns are the namespace `gyre` and Error's typeinfo.
set(core_header ${PROJECT_SOURCE_DIR}/src/gyre/capi/core.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${core_header})
file(STRINGS ${core_header} abi_version REGEX "^#define GYRE_ABI_M")
string(REGEX MATCHALL "[0-9]+" abi_version "${abi_version}")
list(POP_FRONT abi_version abi_major abi_minor)
file(CONFIGURE OUTPUT exports.map @ONLY CONTENT [[
GYRE_C_@abi_major@ { global: gyre_*; local: *; };
GYRE_CXX_@PROJECT_VERSION@ { global: _ZN4gyre*; _ZNK4gyre*; _ZTIN4gyre5ErrorE; };
]])

list(FILTER objects EXCLUDE REGEX ":gyre_toolkit>")
add_library(gyre_shared SHARED ${objects})
target_link_libraries(gyre_shared PRIVATE gyre_no_toolkit ${dependencies})
target_include_directories(gyre_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
target_compile_features(gyre_shared INTERFACE cxx_std_20)
# It is never unloaded, since OpenMP's threads outlive their work.
target_link_options(gyre_shared PRIVATE
  LINKER:--version-script=${PROJECT_BINARY_DIR}/exports.map LINKER:-z,defs LINKER:-z,nodelete)
set_target_properties(gyre_shared PROPERTIES
  OUTPUT_NAME gyre EXPORT_NAME gyre LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  SOVERSION ${abi_major} VERSION ${abi_major}.${abi_minor}
  LINK_DEPENDS ${PROJECT_BINARY_DIR}/exports.map EXCLUDE_FROM_ALL ON)

# All that gyre.hpp and gyre.h reach, as paths from src/gyre. The test PublicHeaders checks this.
file(GLOB GYRE_PUBLIC_HEADERS RELATIVE ${PROJECT_SOURCE_DIR}/src/gyre CONFIGURE_DEPENDS
  src/gyre/gyre.h* src/gyre/api/*.hpp src/gyre/capi/*.h)
list(APPEND GYRE_PUBLIC_HEADERS
  air/protocol.hpp air/traces/trace_view.hpp base/error.hpp base/export.hpp base/stage.hpp
  circle/channel.hpp circle/expression_graph.hpp circle/format/stark_proof.hpp circle/settings.hpp
  gpu/driver/gpu_info.hpp hal/memory_use.hpp math/digest.hpp math/m31.hpp math/portable.hpp
  math/qm31.hpp math/row_opcode.hpp swirl/params.hpp swirl/settings.hpp witness/program.hpp)
