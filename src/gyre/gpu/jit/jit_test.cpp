// From a tape to cached machine code. None of it needs a GPU.

#include "gyre/gpu/jit/jit.hpp"

#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "gyre/air/tape/graph.hpp"
#include "gyre/gpu/driver/platform.hpp"
#include "gyre/gpu/jit/pieces.hpp"
#include "gyre/io/file.hpp"
#include "gyre/kernels/tape_frame.hpp"
#include "gyre/math/hash.hpp"
#include "tests/simulator/simulated_driver.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/files.hpp"
#include "tests/support/random_tape.hpp"

namespace gyre::gpu {
namespace {

using namespace std::chrono_literals;

TEST(Pieces, CoverTheTapeInOrder) {
  const tape::Tape tape = test::random_tape({.n_operations = 500, .log_rows = 1}).tape;
  for (const size_t max_cost : {1, 100, 1000000}) {
    size_t end = 0;
    for (const Piece& piece : cut_into_pieces(tape, max_cost)) {
      ASSERT_EQ(piece.begin, end);
      ASSERT_GT(piece.end, piece.begin);
      ASSERT_LE(piece.end - piece.begin, max_cost);
      end = piece.end;
    }
    EXPECT_EQ(end, tape.instructions.size());
  }
}

TEST(Pieces, OfAWideTableFitCudasLimitOnArguments) {
  tape::Graph graph;
  tape::Value sum = graph.constant(0);
  for (uint32_t i = 0; i < 2000; ++i) sum = sum + graph.input({i}) * graph.parameter();
  graph.output(sum);
  const std::vector<Piece> pieces = cut_into_pieces(graph.lower(), 1000000);
  EXPECT_GT(pieces.size(), 1U);
  for (const Piece& piece : pieces) {
    EXPECT_LE(sizeof(kernels::TapeFrame) + 8 * piece.columns.size() + 4 * piece.uniforms.size(),
              4096U);
  }
}

std::string a_source() {
  return cut_into_pieces(test::random_tape({.n_operations = 40, .log_rows = 1}).tape, 1000)
      .at(0)
      .source;
}

class Nvrtc : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    try {
      compiler_ = open_nvrtc(GetParam());
    } catch (const Error& error) {
      test::skip_for_want_of_cuda(error);
    }
  }

  std::unique_ptr<Compiler> compiler_;
};

GYRE_INSTANTIATE(Nvrtc, testing::Values(80, 90, 120));

TEST_P(Nvrtc, CompilesEveryPieceOfATape) {
  const std::vector<Piece> pieces =
      cut_into_pieces(test::random_tape({.n_operations = 120, .log_rows = 1}).tape, 100);
  ASSERT_GT(pieces.size(), 1U);
  for (const Piece& piece : pieces) {
    const std::string image = compiler_->compile(piece.source);
    EXPECT_TRUE(image.starts_with("\177ELF"));
    EXPECT_NE(image.find(kPieceEntry), std::string::npos);
  }
}

TEST_P(Nvrtc, CompilesATapeOverBabyBearAsAPieceAndAsASum) {
  tape::Graph graph(Field::kBabyBear);
  graph.output(graph.input({0}) * graph.input({1}) - graph.parameter() * graph.constant(7));
  const tape::Tape tape = graph.lower();
  EXPECT_TRUE(compiler_->compile(cut_into_pieces(tape, 100).at(0).source).starts_with("\177ELF"));
  EXPECT_TRUE(compiler_->compile(sum_source(std::array{&tape, &tape})).starts_with("\177ELF"));
}

TEST_P(Nvrtc, ReportsWhatItCannotCompile) { EXPECT_THROW(compiler_->compile("nonsense"), Error); }

TEST_P(Nvrtc, LeavesTheLimitOnStacksAlone) {
  const auto stack_limit = [] {
    rlimit limit{};
    getrlimit(RLIMIT_STACK, &limit);
    return limit.rlim_cur;
  };
  const rlim_t before = stack_limit();
  const auto image = std::async(std::launch::async, [&] { return compiler_->compile(a_source()); });
  while (image.wait_for(1ms) != std::future_status::ready) ASSERT_EQ(stack_limit(), before);
}

// As a program does whose device is static.
[[noreturn]] void exit_while_compiling(const Compiler& compiler, bool forks) {
  static std::jthread worker;
  worker = std::jthread([&compiler, source = a_source()] {
    try {
      // NVRTC has a cache of its own.
      for (int i = 0; i < 100; ++i) {
        compiler.compile(fmt::format("{}// {} {}\n", source, getpid(), i));
      }
    } catch (const Error& error) {
      fmt::print(stderr, "{}\n", error.what());
    }
  });
  std::this_thread::sleep_for(100ms);
  alarm(120);
  if (forks && fork() == 0) {
    // After the wait for compilations, and before a join of the thread that the child lacks.
    std::atexit([] { std::_Exit(7); });
    alarm(60);
    std::exit(0);
  }
  int status = 0;
  std::exit(forks && wait(&status) > 0 ? WEXITSTATUS(status) : 0);
}

TEST_P(Nvrtc, LetsTheProcessExitWhileItCompiles) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_while_compiling(*compiler_, false), testing::ExitedWithCode(0), "is exiting");
}

TEST_P(Nvrtc, DoesNotHoldBackTheExitOfAForkedChild) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_while_compiling(*compiler_, true), testing::ExitedWithCode(7), "is exiting");
}

class Cache : public testing::Test {
 protected:
  static constexpr Digest kKey{1};
  static constexpr Digest kOtherKey{2};

  static fs::path entry(const Digest& key) { return fs::path("cache/kernels") / to_hex(key); }

  io::ScratchFolder scratch_;
  KernelCache cache_{"cache/kernels"};
};

TEST_F(Cache, GivesAnotherProcessWhatWasStored) {
  const std::string image("a\0b", 3);
  ASSERT_TRUE(cache_.store(kKey, image));
  EXPECT_EQ(KernelCache("cache/kernels").load(kKey), image);
  EXPECT_EQ(cache_.load(kOtherKey), std::nullopt);
}

TEST_F(Cache, IgnoresAnEntryThatIsDamagedCutOrMisplaced) {
  ASSERT_TRUE(cache_.store(kKey, "image"));
  const std::string good = io::read_file(entry(kKey), 1000);
  io::save(entry(kOtherKey), good);
  EXPECT_EQ(cache_.load(kOtherKey), std::nullopt);
  for (size_t i = 0; i < good.size(); ++i) {
    io::save(entry(kKey), good.substr(0, i));
    ASSERT_EQ(cache_.load(kKey), std::nullopt) << "cut to " << i;
    io::save(entry(kKey), std::string(good).replace(i, 1, "!"));
    ASSERT_EQ(cache_.load(kKey), std::nullopt) << "damaged at " << i;
  }
}

TEST_F(Cache, RemovesOnlyWhatAKilledWriterLeftLongAgo) {
  ASSERT_TRUE(cache_.store(kKey, "image"));
  io::save("cache/kernels/.gyre-old.tmp", "ima");
  io::save("cache/kernels/.gyre-new.tmp", "ima");
  const auto yesterday = fs::file_time_type::clock::now() - std::chrono::hours(24);
  fs::last_write_time("cache/kernels/.gyre-old.tmp", yesterday);
  fs::last_write_time(entry(kKey), yesterday);
  EXPECT_EQ(KernelCache("cache/kernels").load(kKey), "image");
  EXPECT_FALSE(fs::exists("cache/kernels/.gyre-old.tmp"));
  EXPECT_TRUE(fs::exists("cache/kernels/.gyre-new.tmp"));
}

TEST_F(Cache, CarriesOnWhenItsFolderIsGone) {
  fs::remove_all("cache");
  EXPECT_FALSE(cache_.store(kKey, "image"));
  EXPECT_EQ(cache_.load(kKey), std::nullopt);
}

TEST_F(Cache, RefusesAFolderThatOthersCanWriteTo) {
  for (const fs::perms others : {fs::perms::group_write, fs::perms::others_write}) {
    fs::permissions("cache/kernels", fs::perms::owner_all | others);
    EXPECT_TRUE(input_error([] {
                  return KernelCache("cache/kernels");
                }).starts_with("other users can write to the folder"));
  }
}

TEST_F(Cache, RefusesAFileAsItsFolder) {
  io::save("file", "");
  EXPECT_TRUE(input_error([] { return KernelCache("file"); }).ends_with("cannot be written"));
}

class BrokenCompiler final : public Compiler {
 public:
  std::string identity() const override { return "broken"; }
  std::string compile(const std::string& source) const override {
    throw Error(ErrorCode::kDevice, source);
  }
};

TEST(Jit, MergesEqualSourcesAndThrowsAFailureToWhoeverNeedsTheKernel) {
  simulator::SimulatedDriver driver;
  Jit jit(driver, std::make_unique<BrokenCompiler>(), std::nullopt, false);
  Jit::Kernel& kernel = jit.request("a");
  EXPECT_EQ(&jit.request("a"), &kernel);
  EXPECT_NE(&jit.request("b"), &kernel);
  EXPECT_THROW(jit.function(kernel, kPieceEntry, true), Error);
}

TEST(Jit, ReportsTheFirstFailureInTheBackgroundOnce) {
  simulator::SimulatedDriver driver;
  testing::internal::CaptureStderr();
  {
    Jit jit(driver, std::make_unique<BrokenCompiler>(), std::nullopt, true);
    for (const char* log : {"line 1: no such type", "line 2: no such type"}) {
      Jit::Kernel& kernel = jit.request(log);
      EXPECT_THROW(jit.function(kernel, kPieceEntry, true), Error);
      EXPECT_EQ(jit.function(kernel, kPieceEntry, false), nullptr);
    }
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "gyre: gpu:0 interprets constraints that failed to compile, which is slower: "
            "line 1: no such type\n");
}

// While it lives the system refuses new threads, since it cannot map their stacks.
class NoNewThreads {
 public:
  NoNewThreads() {
    pthread_getattr_default_np(&usual_);
    pthread_attr_t vast;
    pthread_attr_init(&vast);
    pthread_attr_setstacksize(&vast, size_t{1} << 60);
    pthread_setattr_default_np(&vast);
  }
  ~NoNewThreads() { pthread_setattr_default_np(&usual_); }

 private:
  pthread_attr_t usual_{};
};

// Notes each source, takes a while, and fails.
class SlowCompiler final : public Compiler {
 public:
  explicit SlowCompiler(std::string& log) : log_(log) {}

  std::string identity() const override { return "slow"; }
  std::string compile(const std::string& source) const override {
    std::this_thread::sleep_for(20ms);
    log_ += source;
    throw Error(ErrorCode::kDevice, source);
  }

 private:
  std::string& log_;
};

TEST(Jit, CompilesOnTheCallersThreadIfNoOtherCanStart) {
  simulator::SimulatedDriver driver;
  std::string log;
  const NoNewThreads refusal;
  Jit jit(driver, std::make_unique<SlowCompiler>(log), std::nullopt, false);
  jit.request("a");
  EXPECT_EQ(log, "a");
}

TEST(Jit, CompilesInOrderOnTheOneThreadThatStartedAndDropsTheRestWhenDestroyed) {
  simulator::SimulatedDriver driver;
  std::string log;
  {
    Jit jit(driver, std::make_unique<SlowCompiler>(log), std::nullopt, false);
    jit.request("a");
    const NoNewThreads refusal;
    jit.request("b");
    Jit::Kernel& awaited = jit.request("c");
    for (int i = 0; i < 500; ++i) jit.request(std::to_string(i));
    jit.request("last");
    EXPECT_THROW(jit.function(awaited, kPieceEntry, true), Error);
  }
  EXPECT_TRUE(log.starts_with("abc")) << log;
  EXPECT_FALSE(log.ends_with("last"));
}

}  // namespace
}  // namespace gyre::gpu
