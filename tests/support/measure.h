// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <limits>
#include <span>
#include <vector>

#include "support/scene.h"

namespace bsssep::test {

// The energy of the error over that of the reference. No gain, delay or filter is forgiven.
[[nodiscard]] double error_ratio(std::span<const float> reference, std::span<const float> estimate);
// The same as a signal-to-distortion ratio, in dB and at most 200.
[[nodiscard]] double sdr(std::span<const float> reference, std::span<const float> estimate);

struct Period {
  double from_seconds = 0;
  double to_seconds = std::numeric_limits<double>::infinity();
};

// Against the source's image at whichever microphone fits best.
[[nodiscard]] double source_sdr(const Scene& scene, int source, const Signal& output,
                                Period period = {});

struct Score {
  std::vector<int> outputs;  // [source]: the output that carries it
  std::vector<double> sdrs;  // [source]
  double mean = 0;
  double worst = 0;
};

// Gives each source an output of its own, for the best mean. There may be outputs to spare.
[[nodiscard]] Score score(const Scene& scene, const Channels& outputs, Period period = {});
// What doing nothing achieves: the SDR of the microphone that hears the source best.
[[nodiscard]] double unseparated_sdr(const Scene& scene, int source, Period period = {});

}  // namespace bsssep::test
