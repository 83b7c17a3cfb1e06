// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <future>
#include <memory>
#include <optional>

#include "nmf/window_solver.h"
#include "settings.h"

namespace bsssep {

// Runs a WindowSolver over a stream in bounded memory. See Separator for the verbs.
//
// A window reaches back into audio that has already gone out, to learn from. Its very end is left
// to the next window, and the two results are crossfaded. A realtime stream solves on another
// thread, and bypasses any window that is not ready in time.
class WindowedStream {
 public:
  static constexpr double kLeastLatencySeconds = 0.5;

  // It holds at most `latency` samples. `workers` must outlive it.
  WindowedStream(std::unique_ptr<WindowSolver> solver, const Settings& settings,
                 std::int64_t latency, const Workers& workers);
  ~WindowedStream() { abandon_job(); }

  // Adds samples for the caller to fill, without solving.
  AudioSpan extend(std::int64_t samples, const std::shared_ptr<const Reports>& reports);
  // Solves what is due. Input that came in a burst is solved in one window.
  void advance(OutputQueue& output);

  void push(AudioView input, OutputQueue& output);
  void drain(OutputQueue& output);
  void discard();
  void reset() { reset_wanted_ = true; }
  // Nothing may be held.
  void set_latency(std::int64_t latency);

 private:
  // Stream positions.
  struct Window {
    std::int64_t first;
    std::int64_t fresh;  // where the window before it ended
    std::int64_t end;
    std::shared_ptr<const Reports> given;  // with its last sample
  };
  struct Result {
    Audio audio;
    std::shared_ptr<const Reports> reports;
  };
  struct Label {
    std::int64_t end;
    std::shared_ptr<const Reports> reports;
  };

  Window next_window(std::int64_t end);
  [[nodiscard]] AudioView input_of(const Window& window) const;
  Result solve(const Window& window, AudioView input, bool reset, const Workers& workers);
  [[nodiscard]] Result bypass(const Window& window) const;
  void solve_now(std::int64_t end, bool last, OutputQueue& output);
  void start_job(std::int64_t end);
  void collect_job();
  [[nodiscard]] bool job_running() const;
  void abandon_job();
  void accept(const Window& window, Result result, bool last, OutputQueue& output);
  void release(std::int64_t samples, OutputQueue& output);
  void restart();

  std::unique_ptr<WindowSolver> solver_;
  WindowSolver::Shape shape_;
  const Workers& workers_;
  std::int64_t rate_;
  bool realtime_;
  std::int64_t longest_;  // window
  std::int64_t latency_ = 0;
  std::int64_t fade_ = 0;  // samples of the crossfade, and of the unused end that follows it
  std::int64_t hop_ = 0;
  bool reset_wanted_ = false;

  Audio input_;  // ends at received_
  std::deque<Label> labels_;
  std::int64_t received_ = 0;
  std::int64_t stretch_start_ = 0;
  std::int64_t windowed_ = 0;  // where the last window ended
  std::int64_t accepted_ = 0;  // where the finished output ends
  Audio tail_;                 // the last result from there on, to fade out
  std::shared_ptr<const Reports> solver_reports_;

  // If realtime.
  OutputQueue early_;  // finished, but to be given out at an even pace
  std::atomic<bool> abandoned_ = false;
  Workers job_workers_;
  std::optional<Window> awaited_;
  bool job_is_awaited_ = false;  // and not one that came too late
  std::future<Result> job_;
};

}  // namespace bsssep
