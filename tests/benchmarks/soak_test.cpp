// SPDX-License-Identifier: LGPL-2.1-or-later

// Long streams, fed as fast as they are taken. SOAK_MINUTES sets their length.

#include <gtest/gtest.h>
#include <malloc.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "support/driver.h"
#include "support/measure.h"

namespace bsssep::test {
namespace {

double process_mebibytes(const std::string& field) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != field) continue;
  double kibibytes = 0;
  EXPECT_TRUE(status >> kibibytes) << field;
  return kibibytes / 1024;
}

// The most memory that the process has had since construction, beyond what it had then.
class MemoryWatch {
 public:
  MemoryWatch() {
    malloc_trim(0);
    std::ofstream("/proc/self/clear_refs") << 5;  // resets the peak
    before_ = process_mebibytes("VmRSS:");
  }
  [[nodiscard]] double peak_mebibytes() const { return process_mebibytes("VmHWM:") - before_; }

 private:
  double before_;
};

struct Minute {
  double sdr;
  double peak_mebibytes;
  std::vector<int> outputs;
};

// Plays a scene of one minute over and over, with the element's default settings.
std::vector<Minute> soak(const Scene& scene, double latency) {
  const char* wanted = std::getenv("SOAK_MINUTES");
  const std::size_t count = wanted != nullptr ? std::max(std::stoi(wanted), 4) : 4;
  const Signal input = interleave(scene.mixture);
  const std::size_t buffer = input.size() / 6000;
  Settings settings = settings_for(scene, latency);
  settings.refinement = Refinement::kAuto;
  Channels heard(settings.sources, Signal(scene.mixture[0].size()));
  std::size_t filled = 0;
  std::vector<Minute> minutes;

  const MemoryWatch memory;
  const std::atomic<bool> cancelled = false;
  Separator separator(settings, cancelled);
  for (std::size_t next = 0; minutes.size() < count; next = (next + buffer) % input.size()) {
    separator.push(std::span(input).subspan(next, buffer));
    while (const auto frames =
               std::min<std::size_t>(separator.available(), heard[0].size() - filled)) {
      for (int k = 0; k < settings.sources; ++k) {
        separator.read(k, std::span(heard[k]).subspan(filled, frames));
      }
      separator.advance(static_cast<std::int64_t>(frames));
      filled = (filled + frames) % heard[0].size();
      if (filled > 0) continue;
      const Score result = score(scene, heard);
      minutes.push_back({result.mean, memory.peak_mebibytes(), result.outputs});
    }
  }
  return minutes;
}

void expect_steady(const std::vector<Minute>& minutes) {
  const Minute& second = minutes[1];
  const Minute& last = minutes.back();
  std::printf("minute 2: %.1f dB, %.0f MiB; minute %zu: %.1f dB, %.0f MiB\n", second.sdr,
              second.peak_mebibytes, minutes.size(), last.sdr, last.peak_mebibytes);
  EXPECT_GT(second.sdr, 11);
  EXPECT_GT(last.sdr, second.sdr - 1);
  EXPECT_LT(last.peak_mebibytes, 1.1 * second.peak_mebibytes + 4);
  for (const Minute& minute : minutes) ASSERT_EQ(minute.outputs, second.outputs);
}

TEST(Soak, ALiveCallStaysAsGoodAndAsSmall) {
  expect_steady(soak(recorded_scene(array_layout(2, 2), 60), kLiveLatency));
}

TEST(Soak, AFileOfFourChannelsAt48KilohertzStaysAsGoodAndAsSmall) {
  const auto minutes = soak(synthetic_scene(array_layout(3, 4), 48000, 60), kFileLatency);
  expect_steady(minutes);
  EXPECT_LT(minutes.back().peak_mebibytes, 300);
}

}  // namespace
}  // namespace bsssep::test
