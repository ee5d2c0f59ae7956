set(names nats prometheus-cpp-core civetweb-cpp civetweb)
set(libraries)
foreach(name IN LISTS names)
  find_library(GYRE_${name}_LIBRARY ${name})
  if(GYRE_${name}_LIBRARY)
    list(APPEND libraries ${GYRE_${name}_LIBRARY})
  elseif(GYRE_FLEET)
    message(WARNING "No lib${name}: building without the queue")
    set(GYRE_FLEET OFF)
  endif()
endforeach()

# Always compiled, so that it keeps up with the header.
gyre_layer(no_fleet SOURCES absent.cpp USES gyre_file_jobs)
if(GYRE_FLEET)
  gyre_layer(fleet
    SOURCES connection.cpp history.cpp monitor.cpp queue.cpp result_message.cpp submitter.cpp worker.cpp
    USES gyre_file_jobs ${libraries})
else()
  add_library(gyre_fleet ALIAS gyre_no_fleet)
  set(names)
endif()

# For rust/gyre-sys, which links the static library.
list(JOIN names "\n" lines)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/libgyre.optional-libraries CONTENT "${lines}")
