// SPDX-License-Identifier: LGPL-2.1-or-later
#include "core/workers.h"

#include <pthread.h>

#include <algorithm>
#include <future>
#include <thread>
#include <unsupported/Eigen/CXX11/ThreadPool>
#include <vector>

#include "core/cancelled.h"
#include "core/denormals.h"

namespace bsssep {
namespace {

// More threads than this gain little: the stages between the parallel loops then dominate.
constexpr int kMostChosenThreads = 8;

int choose_threads() {
  return std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 1, kMostChosenThreads);
}

}  // namespace

void yield_to_audio_threads() {
#ifdef SCHED_BATCH
  const sched_param parameters{};
  pthread_setschedparam(pthread_self(), SCHED_BATCH, &parameters);
#endif
}

struct Workers::Pool : Eigen::ThreadPool {
  explicit Pool(int threads) : Eigen::ThreadPool(threads, /*allow_spinning=*/false) {}
};

std::optional<int> Tasks::next() {
  workers_.check_cancelled();
  const int task = next_++;
  return task < count_ ? std::optional(task) : std::nullopt;
}

Workers::Workers(int threads, std::function<bool()> cancelled)
    : threads_(threads > 0 ? threads : choose_threads()),
      cancelled_(std::move(cancelled)),
      pool_(threads_ > 1 ? std::make_unique<Pool>(threads_ - 1) : nullptr) {}

Workers::~Workers() = default;

void Workers::share(int count, const std::function<void(Tasks&)>& body) const {
  Tasks tasks(count, *this);
  if (std::min(threads_, count) == 1) {
    const FlushDenormals flush;
    return body(tasks);
  }
  std::vector<std::future<void>> results;
  for (int thread = std::min(threads_, count) - 1; thread >= 0; --thread) {
    auto job = std::make_shared<std::packaged_task<void()>>([&] {
      const FlushDenormals flush;
      body(tasks);
    });
    results.push_back(job->get_future());
    if (thread == 0) {
      (*job)();
    } else {
      pool_->Schedule([job] { (*job)(); });
    }
  }
  for (const auto& result : results) result.wait();
  for (auto& result : results) result.get();
}

void Workers::check_cancelled() const {
  if (cancelled_()) throw Cancelled();
}

}  // namespace bsssep
