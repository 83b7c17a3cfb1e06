// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>

#include "linear/filter_design.h"
#include "linear/renderer.h"
#include "tracking/estimator.h"

namespace bsssep {

// Estimates on a thread of its own, for streams that cannot wait. When the thread falls behind it
// estimates less often, and in the end skips audio.
class BackgroundEstimator {
 public:
  // `settings` are complete. The stream stands at `position`.
  BackgroundEstimator(const Settings& settings, const Partitioning& partitioning,
                      std::int64_t position);
  ~BackgroundEstimator();

  // Hands over `audio`, which `renderer` has just received, and gives `renderer` any new rendition.
  // It never waits for the thread and allocates nothing. Rethrows what stopped the thread.
  void exchange(AudioView audio, Renderer& renderer);
  // Starts afresh from the audio that comes next.
  void reset();
  void set_latency(const Partitioning& partitioning, std::int64_t latency);

 private:
  // What the streaming thread has for the estimating one.
  struct Inbox {
    Audio audio;
    std::int64_t end = 0;  // the position after `audio`
  };

  void start();
  void stop();
  void run();
  void estimate(const Inbox& inbox);

  // The thread's, while it runs.
  Settings settings_;
  Partitioning partitioning_;
  Workers workers_;
  std::unique_ptr<Estimator> estimator_;
  std::optional<FilterDesign> design_;

  // The streaming thread's.
  Inbox filling_;
  std::int64_t capacity_;

  std::atomic<std::int64_t> rendered_ = 0;  // the position of the next output
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> resetting_ = false;
  std::mutex mutex_;
  std::condition_variable wake_;
  Inbox posted_;                       // guarded by mutex_, as are the next three
  std::unique_ptr<Rendition> ready_;   // for the renderer
  std::unique_ptr<Rendition> unused_;  // to be freed
  std::exception_ptr failure_;

  std::thread thread_;
};

}  // namespace bsssep
