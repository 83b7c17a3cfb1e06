// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>

namespace bsssep {

class Workers;

// A thread inherits its creator's scheduling, which may be real-time. Makes this one give way.
void yield_to_audio_threads();

// Hands out the numbers of the tasks of one Workers::share() call, each once.
class Tasks {
 public:
  Tasks(int count, const Workers& workers) : count_(count), workers_(workers) {}
  // Throws Cancelled.
  std::optional<int> next();

 private:
  int count_;
  const Workers& workers_;
  std::atomic<int> next_ = 0;
};

// Runs independent tasks on the calling thread and a pool, with denormals flushed. A task must not
// depend on which thread runs it: results are the same for any number of threads.
class Workers {
 public:
  // `threads` counts the caller; 0 chooses. `cancelled` is polled between tasks, from any thread.
  explicit Workers(
      int threads, std::function<bool()> cancelled = [] { return false; });
  ~Workers();

  // Calls `body` once on each thread, to set up scratch memory and take tasks until none is left.
  // Rethrows what a body throws.
  void share(int count, const std::function<void(Tasks&)>& body) const;
  // With one task or one thread, this allocates nothing.
  template <class Task>
  void for_each(int count, const Task& task) const {
    const auto take_all = [&](Tasks& tasks) {
      while (const auto index = tasks.next()) task(*index);
    };
    share(count, std::cref(take_all));
  }
  // Throws Cancelled if so asked. For long tasks.
  void check_cancelled() const;

 private:
  struct Pool;
  int threads_;
  std::function<bool()> cancelled_;
  std::unique_ptr<Pool> pool_;
};

}  // namespace bsssep
