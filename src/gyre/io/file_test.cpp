#include "gyre/io/file.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>

#include "gyre/io/byte_source.hpp"
#include "gyre/io/table_file.hpp"
#include "tests/support/assertions.hpp"
#include "tests/support/files.hpp"

namespace gyre::io {
namespace {

class Files : public testing::Test {
 protected:
  static std::string read(const fs::path& path) { return read_file(path, 1 << 20); }
  static auto count_files() { return std::distance(fs::directory_iterator("."), {}); }

 private:
  ScratchFolder folder_;
};

// The reading end of a pipe that holds `contents` and has no writer left.
Descriptor filled_pipe(std::string_view contents) {
  int ends[2] = {-1, -1};
  EXPECT_EQ(::pipe(ends), 0);
  Descriptor(ends[1], "write", "pipe").write_all(contents);
  return {ends[0], "read", "pipe"};
}

std::string path_of(const Descriptor& file) { return "/dev/fd/" + std::to_string(file.number()); }

TEST_F(Files, ReadingNamesTheFileAndTheCause) {
  save("folder/file", "12345");
  EXPECT_EQ(read_file("folder/file", 5), "12345");
  EXPECT_EQ(input_error([] { read_file("folder/file", 4); }),
            "folder/file is larger than the limit of 4 bytes");
  EXPECT_EQ(input_error([] { read("no\nne"); }), "cannot read no\\nne: No such file or directory");
  EXPECT_EQ(input_error([] { read("folder"); }), "cannot read folder: Is a directory");
}

TEST_F(Files, PipesAreReadUpToTheLimit) {
  EXPECT_EQ(read(path_of(filled_pipe("piped"))), "piped");
  const Descriptor pipe = filled_pipe("a\n7\n");
  fs::create_symlink(path_of(pipe), "t.csv");
  EXPECT_EQ(columns_of(read_table("t.csv", {std::vector<std::string>{"a"}, kTestModulus})),
            (Columns{{7}}));
  EXPECT_EQ(input_error([] { read("/dev/zero"); }), "/dev/zero is larger than the limit of 1 MiB");
}

TEST_F(Files, WritingReplacesAFileAndKeepsItsPermissions) {
  write_file("out", "the old contents");
  fs::permissions("out", fs::perms{0662});
  write_file("out", "new");
  EXPECT_EQ(read("out"), "new");
  EXPECT_EQ(fs::status("out").permissions(), fs::perms{0662});
  EXPECT_EQ(count_files(), 1);
}

TEST_F(Files, NoneOfSeveralIsReplacedUnlessAllCanBeWritten) {
  write_file("first", "old");
  std::vector<FileToWrite> files{{"first", "new"}, {"missing/second", "new"}};
  EXPECT_NE(input_error([&] { write_files(files); }).find("does not exist"), std::string::npos);
  EXPECT_EQ(read("first"), "old");
  files.back().path = "second";
  write_files(files);
  EXPECT_EQ(read("first") + read("second"), "newnew");
  EXPECT_EQ(count_files(), 2);
}

TEST_F(Files, WritingGoesThroughLinks) {
  fs::create_directory("folder");
  fs::create_symlink("target", "folder/link");
  fs::create_symlink("folder/link", "link");
  for (const std::string_view contents : {"created", "replaced"}) {
    write_file("link", contents);
    EXPECT_EQ(read("folder/target"), contents);
    EXPECT_TRUE(fs::is_symlink("link") && fs::is_symlink("folder/link"));
  }
}

TEST_F(Files, WritingFeedsANamedPipe) {
  ASSERT_EQ(::mkfifo("pipe", 0600), 0);
  require_writable("pipe");
  const Descriptor reader(::open("pipe", O_RDONLY | O_NONBLOCK), "read", "pipe");
  write_file("pipe", "proof");
  EXPECT_EQ(reader.read_all(100), "proof");
  EXPECT_TRUE(fs::is_fifo("pipe"));
}

TEST_F(Files, WritingToAnOpenDescriptorKeepsItsAppendMode) {
  save("log", "earlier ");
  const Descriptor log(::open("log", O_WRONLY | O_APPEND), "write", "log");
  write_file(path_of(log), "later");
  EXPECT_EQ(read("log"), "earlier later");
}

TEST_F(Files, AFailedWriteLosesNothing) {
  save("out", "precious");
  // A limit on the size of files fails a write part-way, as a full disk does.
  rlimit original{};
  ASSERT_EQ(::getrlimit(RLIMIT_FSIZE, &original), 0);
  const rlimit small{.rlim_cur = 16, .rlim_max = original.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ::setrlimit(RLIMIT_FSIZE, &small);
  const std::string message = input_error([] { write_file("out", std::string(100, 'x')); });
  ::setrlimit(RLIMIT_FSIZE, &original);
  std::signal(SIGXFSZ, handler);

  EXPECT_EQ(message, "cannot write out: File too large");
  EXPECT_EQ(read("out"), "precious");
  EXPECT_EQ(count_files(), 1);
}

TEST_F(Files, RequireWritableFailsEarlyAndLeavesNothing) {
  require_writable("out");
  EXPECT_EQ(count_files(), 0);

  save("folder/file", "");
  fs::create_symlink("loop", "loop");
  const auto error = [](const char* path) { return input_error([&] { require_writable(path); }); };
  EXPECT_EQ(error("none/out"), "cannot write none/out: the folder none does not exist");
  EXPECT_EQ(error("folder"), "cannot write folder: Is a directory");
  EXPECT_EQ(error("folder/file/out"), "cannot write folder/file/out: Not a directory");
  EXPECT_EQ(error("loop"), "cannot write loop: Too many levels of symbolic links");
  EXPECT_EQ(error(""), "cannot write to an empty path");
}

TEST(FileSet, FindsAFileUnderEachOfItsNames) {
  const ScratchFolder folder;
  save("in/t.csv", "");
  save("in/other.csv", "");
  fs::create_hard_link("in/t.csv", "hard");
  fs::create_symlink("in/t.csv", "soft");
  fs::create_symlink("in", "folder");
  fs::create_symlink("folder/later", "dangling");
  FileSet files;
  files.insert("in/t.csv", "a trace");
  files.insert("in/later", "a proof");
  for (const char* name : {"hard", "soft", "folder/t.csv", "./folder/../in/t.csv"}) {
    EXPECT_EQ(files.find(name), "a trace") << name;
  }
  EXPECT_EQ(files.find("dangling"), "a proof");
  EXPECT_FALSE(files.contains("in/other.csv"));

  files.prune();
  EXPECT_FALSE(files.contains("in/later"));
  files.erase("soft");
  EXPECT_FALSE(files.contains("hard"));
  EXPECT_EQ(files.size(), 0U);
}

TEST(FileSet, ANameStaysWhenItsFileIsReplaced) {
  const ScratchFolder folder;
  save("t.csv", "");
  FileSet files;
  files.insert("t.csv");
  fs::rename("t.csv", "old.csv");
  save("t.csv", "");
  EXPECT_TRUE(files.contains("t.csv"));
  EXPECT_FALSE(files.contains("old.csv"));
}

}  // namespace
}  // namespace gyre::io
