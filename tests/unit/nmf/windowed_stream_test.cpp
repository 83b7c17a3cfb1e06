// SPDX-License-Identifier: LGPL-2.1-or-later

#include "nmf/windowed_stream.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <thread>

#include "support/signals.h"

namespace bsssep::test {
namespace {

constexpr int kRate = 1000;

// Scales the input: by 1, 2, 3, ... in successive windows, or by -1 when bypassed.
class CountingSolver : public WindowSolver {
 public:
  [[nodiscard]] Shape shape() const override { return {1, 1, 1, 1, true}; }

  void solve(AudioView window, std::int64_t /*fresh*/, const Reports* /*given*/, AudioSpan out,
             const Workers& workers) override {
    while (stuck) {
      workers.check_cancelled();
      std::this_thread::yield();
    }
    longest = std::max(longest, window.samples);
    const float gain = steady ? 1 : static_cast<float>(++windows);
    std::ranges::transform(window[0], out[0].begin(), [=](float x) { return gain * x; });
  }
  void bypass(AudioView window, AudioSpan out) const override {
    std::ranges::transform(window[0], out[0].begin(), std::negate());
  }
  [[nodiscard]] std::shared_ptr<const Reports> reports() const override {
    return std::make_shared<Reports>(1);
  }

  bool steady = false;
  bool stuck = false;
  int windows = 0;
  std::int64_t longest = 0;
};

class Windows : public testing::Test {
 protected:
  void start(std::int64_t latency, bool realtime = false) {
    Settings settings;
    settings.rate = kRate;
    settings.realtime = realtime;
    auto solver = std::make_unique<CountingSolver>();
    solver_ = solver.get();
    stream_ = std::make_unique<WindowedStream>(std::move(solver), settings, latency, workers_);
    latency_ = latency;
    pushed_ = 0;
    output_ = OutputQueue(1);
  }

  void push(const Signal& signal, std::int64_t piece) {
    const AudioView audio{signal.data(), 1, std::ssize(signal), 0};
    for (std::int64_t done = 0; done < audio.samples; done += piece) {
      const AudioView part = audio.slice(done, std::min(piece, audio.samples - done));
      stream_->push(part, output_);
      pushed_ += part.samples;
      ASSERT_LE(pushed_ - output_.audio().samples, latency_);
    }
  }

  Signal drained() {
    stream_->drain(output_);
    const std::span<const float> samples = output_.audio()[0];
    return {samples.begin(), samples.end()};
  }

  const Workers workers_{1};
  OutputQueue output_{1};
  CountingSolver* solver_ = nullptr;
  std::unique_ptr<WindowedStream> stream_;
  std::int64_t latency_ = 0;
  std::int64_t pushed_ = 0;
};

TEST_F(Windows, KeepEverySampleInItsPlaceAcrossDrains) {
  for (const int latency : {500, 1777, 30000, 120000}) {
    start(latency);
    solver_->steady = true;
    Signal all;
    for (const int length : {1, 250, 70001, 0, 499}) {
      const Signal stretch = white_noise(length, length);
      push(stretch, 97);
      all.insert(all.end(), stretch.begin(), stretch.end());
      ASSERT_EQ(drained(), all) << "latency " << latency << ", stretch of " << length;
    }
  }
}

TEST_F(Windows, FadeIntoEachOther) {
  start(2000);
  push(Signal(20000, 1), 64);
  const Signal gains = drained();
  ASSERT_GT(gains.back(), 10);
  for (std::size_t n = 1; n < gains.size(); ++n) ASSERT_NEAR(gains[n], gains[n - 1], 0.005) << n;
}

TEST_F(Windows, StayShortThroughAnHour) {
  start(120 * kRate);
  push(Signal(3600 * kRate, 1), 1024);
  EXPECT_EQ(drained().size(), 3600 * kRate);
  EXPECT_LE(solver_->longest, 31 * kRate);
}

TEST_F(Windows, AreBypassedRatherThanWaitedForInRealTime) {
  start(1000, true);
  solver_->stuck = true;
  push(Signal(5000, 1), 10);
  EXPECT_EQ(output_.audio().samples, 4000);  // at an even pace, not in bursts
  EXPECT_EQ(drained(), Signal(5000, -1));
}

TEST_F(Windows, AreSolvedInRealTimeWhenThereIsTime) {
  start(1000, true);
  solver_->steady = true;
  const auto solved = [&] { return std::ranges::count(output_.audio()[0], 1.F); };
  for (int piece = 0; piece < 10000 && solved() < 1000; ++piece) {
    push(Signal(100, 1), 100);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  EXPECT_GE(solved(), 1000);
}

}  // namespace
}  // namespace bsssep::test
