#include "gyre/io/file_set.hpp"

#include <gtest/gtest.h>

#include "tests/support/files.hpp"

namespace gyre::io {
namespace {

namespace fs = std::filesystem;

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
