find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET GLOBAL libzip)

gyre_layer(io
  SOURCES
    byte_source.cpp column_names.cpp csv.cpp csv_cells.cpp csv_header.cpp descriptor.cpp element.cpp
    file.cpp file_set.cpp file_version.cpp folder.cpp json.cpp npy.cpp npy_header.cpp npy_items.cpp
    npz.cpp table_building.cpp table_file.cpp text_file.cpp zip_archive.cpp
  USES gyre_base)
target_link_libraries(gyre_io
  PRIVATE nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX PkgConfig::LIBZIP)

gyre_tests(io
  SOURCES
    csv_test.cpp element_test.cpp file_set_test.cpp file_test.cpp file_version_test.cpp
    json_test.cpp npy_test.cpp npz_test.cpp
  USES gyre_io)
