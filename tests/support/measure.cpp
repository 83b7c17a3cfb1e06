// SPDX-License-Identifier: LGPL-2.1-or-later

#include "support/measure.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

namespace bsssep::test {
namespace {

constexpr double kLowest = -std::numeric_limits<double>::infinity();

std::span<const float> during(const Signal& signal, int rate, Period period) {
  const auto at = [&](double seconds) {
    return signal.begin() +
           std::lround(std::min(seconds * rate, static_cast<double>(signal.size())));
  };
  return {at(period.from_seconds), at(period.to_seconds)};
}

}  // namespace

double error_ratio(std::span<const float> reference, std::span<const float> estimate) {
  if (reference.size() != estimate.size()) throw std::invalid_argument("The lengths differ.");
  Signal error(reference.begin(), reference.end());
  scale(error, -1);
  add(error, estimate);
  return energy(error) / energy(reference);
}

double sdr(std::span<const float> reference, std::span<const float> estimate) {
  return -10 * std::log10(error_ratio(reference, estimate) + 1e-20);
}

double source_sdr(const Scene& scene, int source, const Signal& output, Period period) {
  double best = kLowest;
  for (const Signal& image : scene.images.at(source)) {
    best =
        std::max(best, sdr(during(image, scene.rate, period), during(output, scene.rate, period)));
  }
  return best;
}

Score score(const Scene& scene, const Channels& outputs, Period period) {
  const auto sources = static_cast<int>(scene.images.size());
  if (std::ssize(outputs) < sources) throw std::invalid_argument("Fewer outputs than sources.");
  std::vector<std::vector<double>> table(sources);  // [source][output]
  for (int s = 0; s < sources; ++s) {
    for (const Signal& output : outputs) table[s].push_back(source_sdr(scene, s, output, period));
  }

  std::vector<int> order(outputs.size());
  std::iota(order.begin(), order.end(), 0);
  Score best;
  do {
    std::vector<double> sdrs(sources);
    for (int s = 0; s < sources; ++s) sdrs[s] = table[s][order[s]];
    const double mean = std::reduce(sdrs.begin(), sdrs.end()) / sources;
    if (best.outputs.empty() || mean > best.mean) {
      best = {{order.begin(), order.begin() + sources}, sdrs, mean, std::ranges::min(sdrs)};
    }
  } while (std::next_permutation(order.begin(), order.end()));
  return best;
}

double unseparated_sdr(const Scene& scene, int source, Period period) {
  double best = kLowest;
  for (const Signal& microphone : scene.mixture) {
    best = std::max(best, source_sdr(scene, source, microphone, period));
  }
  return best;
}

}  // namespace bsssep::test
