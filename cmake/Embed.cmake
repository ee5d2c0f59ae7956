# gyre_embed(TARGET FUNCTION name file [name file]...) defines gyre::gpu::FUNCTION(), which lists
# the files' contents. Each is followed by a zero byte.
#
# This file is also the script that writes that definition at build time.

if(NOT CMAKE_SCRIPT_MODE_FILE)
  function(gyre_embed target function)
    set(files ${ARGN})
    list(FILTER files INCLUDE REGEX "^/")
    add_custom_command(OUTPUT ${function}.cpp
      COMMAND ${CMAKE_COMMAND} -DFUNCTION=${function} "-DITEMS=${ARGN}"
        -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      DEPENDS ${files} ${CMAKE_CURRENT_FUNCTION_LIST_FILE} VERBATIM)
    target_sources(${target} PRIVATE ${function}.cpp)
  endfunction()
  return()
endif()

set(data)
set(entries)
while(ITEMS)
  list(POP_FRONT ITEMS name file)
  file(SIZE ${file} size)
  # A compiler cache does not see through .incbin, so the name carries the contents' hash.
  file(SHA256 ${file} hash)
  set(symbol gyre_embedded_${hash})
  string(APPEND data "extern \"C\" __attribute__((visibility(\"hidden\"))) const char ${symbol}[];
asm(R\"(.pushsection .rodata
.balign 16
${symbol}:
.incbin \"${file}\"
.byte 0
.popsection)\");
")
  string(APPEND entries "      {\"${name}\", {${symbol}, ${size}}},\n")
endwhile()

file(WRITE ${FUNCTION}.cpp "#include \"gyre/gpu/jit/compiler.hpp\"
${data}
std::span<const gyre::gpu::EmbeddedFile> gyre::gpu::${FUNCTION}() {
  static const EmbeddedFile kFiles[] = {
${entries}  };
  return kFiles;
}
")
