find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET GLOBAL libzip)

gyre_layer(io
  SOURCES
    byte_source.cpp csv.cpp csv_layout.cpp element.cpp file.cpp json.cpp
    npy.cpp npy_format.cpp npy_items.cpp npz.cpp table_file.cpp table_formats.cpp text_file.cpp
  USES gyre_base)
target_link_libraries(gyre_io
  PRIVATE gyre_highway nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX PkgConfig::LIBZIP)

gyre_tests(io
  SOURCES
    byte_source_test.cpp csv_test.cpp element_test.cpp file_test.cpp json_test.cpp
    npy_test.cpp npz_test.cpp
  USES gyre_io gyre_highway)
