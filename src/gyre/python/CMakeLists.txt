# The extension module of python/gyre. Outside pip, the target gyre_python leaves a package that can
# be imported in the build's folder `python`.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(package ${PROJECT_BINARY_DIR}/python/gyre)
nanobind_add_module(gyre_core NB_SUPPRESS_WARNINGS
  arrays.cpp builder.cpp devices.cpp expressions.cpp files.cpp job.cpp module.cpp proving.cpp)
gyre_compile_options(gyre_core)
target_link_libraries(gyre_core PRIVATE gyre_air_jobs)
target_compile_definitions(gyre_core PRIVATE GYRE_VERSION="${PROJECT_VERSION}")
set_target_properties(gyre_core PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})

set(patterns ${CMAKE_CURRENT_SOURCE_DIR}/stub_patterns.txt)
nanobind_add_stub(gyre_python MODULE _core OUTPUT ${package}/_core.pyi PYTHON_PATH ${package}
  PATTERN_FILE ${patterns} DEPENDS gyre_core ${patterns})

if(SKBUILD)
  install(TARGETS gyre_core DESTINATION gyre COMPONENT python)
  install(FILES ${package}/_core.pyi DESTINATION gyre COMPONENT python)
endif()

file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/gyre/*.py ${PROJECT_SOURCE_DIR}/python/gyre/py.typed)
foreach(module IN LISTS modules)
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
endforeach()
