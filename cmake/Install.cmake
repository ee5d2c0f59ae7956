# `cmake --install`. Nothing that it writes names the prefix, so the result can be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set_target_properties(gyre_shared PROPERTIES EXCLUDE_FROM_ALL OFF)
install(TARGETS gyre_shared EXPORT gyre INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

foreach(header IN LISTS GYRE_PUBLIC_HEADERS)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES src/gyre/${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/gyre/${folder})
endforeach()

if(GYRE_BUILD_PROGRAM)
  # The same program, but for the path of the build's toolkit.
  add_executable(gyre_installed_program $<TARGET_OBJECTS:gyre_program>)
  get_target_property(libraries gyre_program LINK_LIBRARIES)
  target_link_libraries(gyre_installed_program PRIVATE gyre_no_toolkit ${libraries})
  set_target_properties(gyre_installed_program PROPERTIES
    OUTPUT_NAME gyre RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  install(TARGETS gyre_installed_program)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/gyre)
install(EXPORT gyre NAMESPACE gyre:: FILE gyre-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(gyre-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/gyre-config-version.cmake DESTINATION ${package_folder})

cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}
  OUTPUT_VARIABLE headers_from_library)
file(CONFIGURE OUTPUT gyre.pc @ONLY CONTENT [[
libdir=${pcfiledir}/..
includedir=${libdir}/@headers_from_library@

Name: gyre
Description: @PROJECT_DESCRIPTION@
Version: @PROJECT_VERSION@
Cflags: -I${includedir}
Libs: -L${libdir} -lgyre
]])
install(FILES ${PROJECT_BINARY_DIR}/gyre.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(FILES LICENSE README.md SECURITY.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR}
  PATTERN CMakeLists.txt EXCLUDE PATTERN __pycache__ EXCLUDE)
