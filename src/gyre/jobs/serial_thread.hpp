#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>

namespace gyre::jobs {

// A thread that does other threads' work, one piece at a time and in the order of asking.
class SerialThread {
 public:
  // Waits for `work`, and returns or throws what it does.
  template <class Work>
  auto run(Work work) {
    std::packaged_task<decltype(work())()> task(std::move(work));
    std::future result = task.get_future();
    {
      const std::scoped_lock lock(mutex_);
      tasks_.emplace_back(std::move(task));
    }
    has_work_.notify_one();
    return result.get();
  }

 private:
  void serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (has_work_.wait(lock, stop, [this] { return !tasks_.empty(); })) {
      std::packaged_task<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
      task = {};
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any has_work_;
  std::deque<std::packaged_task<void()>> tasks_;
  std::jthread thread_{[this](const std::stop_token& stop) { serve(stop); }};  // Ends first.
};

}  // namespace gyre::jobs
