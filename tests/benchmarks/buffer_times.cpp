// SPDX-License-Identifier: LGPL-2.1-or-later

// How long the streaming thread spends on each 10 ms buffer of a live stream, and what the whole
// separation costs. Buffers arrive at the pace of a sound card.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <string>
#include <thread>

#include "support/driver.h"
#include "support/measure.h"

namespace bsssep::test {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds kBufferDuration(10);

void measure(int sources, int microphones, int rate, int seconds) {
  const Scene scene = synthetic_scene(array_layout(sources, microphones), rate, seconds);
  const Signal input = interleave(scene.mixture);
  const std::size_t buffer = microphones * rate / 100;
  Settings settings = settings_for(scene, kLiveLatency);
  settings.realtime = true;
  Driver driver(settings);
  driver.reserve(scene.mixture[0].size());

  std::vector<double> microseconds(input.size() / buffer);
  const std::clock_t cpu_before = std::clock();
  const Clock::time_point start = Clock::now();
  for (std::size_t i = 0; i < microseconds.size(); ++i) {
    std::this_thread::sleep_until(start + i * kBufferDuration);
    const Clock::time_point arrival = Clock::now();
    driver.push(std::span(input).subspan(i * buffer, buffer));
    microseconds[i] = std::chrono::duration<double, std::micro>(Clock::now() - arrival).count();
  }
  const double cpu_seconds = static_cast<double>(std::clock() - cpu_before) / CLOCKS_PER_SEC;
  driver.finish();

  std::ranges::sort(microseconds);
  const std::size_t last = microseconds.size() - 1;
  std::printf("| %d of %d | %d | %.0f | %.0f | %.0f | %.1f | %.1f |\n", sources, microphones,
              rate / 1000, microseconds[last / 2], microseconds[last * 999 / 1000],
              microseconds[last], 100 * cpu_seconds / seconds,
              score(scene, driver.take(), {seconds / 2.0}).mean);
  std::fflush(stdout);
}

}  // namespace
}  // namespace bsssep::test

// usage: buffer-times [SECONDS for each row]
int main(int argc, char** argv) {
  const int seconds = argc > 1 ? std::stoi(argv[1]) : 30;
  std::puts(
      "| sources | kHz | median, us | 99.9 %, us | worst, us | % of a core | SDR, dB |\n"
      "| --- | --- | --- | --- | --- | --- | --- |");
  for (const int rate : {16000, 48000}) {
    bsssep::test::measure(2, 2, rate, seconds);
    bsssep::test::measure(3, 8, rate, seconds);
  }
}
