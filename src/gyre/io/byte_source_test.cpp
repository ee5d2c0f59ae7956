#include "gyre/io/byte_source.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <functional>
#include <thread>

#include "gyre/io/table_formats.hpp"
#include "tests/support/assertions.hpp"
#include "tests/support/files.hpp"
#include "tests/support/npy_arrays.hpp"

namespace gyre::io {
namespace {

constexpr size_t kRows = size_t{1} << 18;
constexpr const char* kChanged =
    " changed while it was read; write it under another name, and then rename it";

void overwrite(const fs::path& path, std::string_view contents) {
  std::fstream(path, std::ios::in | std::ios::out | std::ios::binary) << contents;
}

// Of a file that has only just been written, so that its times may not have ticked.
std::string error_after(const std::function<void()>& action) {
  save("t", std::string(kRows, '1'));
  const Descriptor file = Descriptor::for_reading("t");
  const FileVersion version(file);
  action();
  return input_error([&] { version.require_current(); });
}

TEST(FileVersion, ShowsEveryWriteButNoRenameOverTheFile) {
  const ScratchFolder folder;
  const std::string changed = fmt::format("t{}", kChanged);
  EXPECT_EQ(error_after([] { overwrite("t", "2"); }), changed);
  EXPECT_EQ(error_after([] { fs::resize_file("t", 0); }), changed);
  const auto write_unnoticed = [] {
    const fs::file_time_type written = fs::last_write_time("t");
    overwrite("t", "2");
    fs::last_write_time("t", written);
  };
  EXPECT_EQ(error_after(write_unnoticed), changed);
  const auto replace = [] {
    save("new", "2");
    fs::rename("new", "t");
  };
  EXPECT_EQ(error_after(replace), "(accepted)");
}

TEST(FileVersion, ShowsAStoreThroughAMapping) {
  const ScratchFolder folder;
  save("t", std::string(kRows, '1'));
  const Descriptor writer(::open("t", O_RDWR), "open", "t");
  void* mapping = ::mmap(nullptr, kRows, PROT_READ | PROT_WRITE, MAP_SHARED, writer.number(), 0);
  ASSERT_NE(mapping, MAP_FAILED);
  char& first = *static_cast<char*>(mapping);
  first = '2';  // Only the first store to a page sets the file's times.
  const Descriptor file = Descriptor::for_reading("t");
  const FileVersion version(file);
  EXPECT_EQ(input_error([&] { version.require_current(); }), "(accepted)");
  first = '3';
  EXPECT_EQ(input_error([&] { version.require_current(); }), fmt::format("t{}", kChanged));
  ::munmap(mapping, kRows);
}

TEST(ByteSource, ATruncatedFileIsAnErrorAndNoSignal) {
  const ScratchFolder folder;
  save("t.npy", npy_start("'<u4'", fmt::format("({},)", kRows)) + std::string(4 * kRows, '\1'));
  const Descriptor file = Descriptor::for_reading("t.npy");
  const ByteSource source(file, fs::file_size("t.npy"));
  fs::resize_file("t.npy", 4096);
  read_npy(source, "t.npy", {std::vector<std::string>{"a"}, kTestModulus});
  EXPECT_EQ(input_error([&] { source.require_complete(); }),
            "cannot read t.npy: No data available");
}

TEST(TableFile, ATableThatIsRewrittenWhileItIsReadIsRefused) {
  const ScratchFolder folder;
  std::string csv = "a\n";
  for (size_t row = 0; row < kRows; ++row) csv += "111\n";
  const std::string npy =
      npy_start("'<u4'", fmt::format("({},)", kRows)) + std::string(4 * kRows, '\1');
  for (const auto& [path, contents] : {std::pair("t.csv", csv), std::pair("t.npy", npy)}) {
    save(path, contents);
    // Each write leaves a valid file, so only its version can show it.
    const std::jthread writer(
        [path = path, start = contents.substr(0, 1)](const std::stop_token& stop) {
          while (!stop.stop_requested()) overwrite(path, start);
        });
    std::string error = "(accepted)";
    for (int attempt = 0; attempt < 1000 && error == "(accepted)"; ++attempt) {
      error = input_error([path = path] {
        read_table(path, {std::vector<std::string>{"a"}, kTestModulus});
      });
    }
    EXPECT_EQ(error, std::string(path) + kChanged);
  }
}

}  // namespace
}  // namespace gyre::io
