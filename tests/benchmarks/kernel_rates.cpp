// SPDX-License-Identifier: LGPL-2.1-or-later

// The main kernels against what one core can compute and read, on each instruction set.

#include <hwy/targets.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <functional>

#include "benchmarks/peaks.h"
#include "filter/convolver.h"
#include "ica/ica.h"
#include "nmf/power_observation.h"
#include "stft/stft.h"
#include "support/driver.h"

namespace bsssep::test {
namespace {

constexpr int kRate = 16000;
constexpr int kSeconds = 20;
constexpr int kTalkers = 3;

double best_seconds(const std::function<void()>& work) {
  using Clock = std::chrono::steady_clock;
  std::chrono::duration<double> best(INFINITY);
  for (int run = 0; run < 5; ++run) {
    const Clock::time_point start = Clock::now();
    work();
    best = std::min<std::chrono::duration<double>>(best, Clock::now() - start);
  }
  return best.count();
}

// Prints a row for each kernel. `bytes` is the least that it moves beyond the core's own caches.
class Table {
 public:
  Table() {
    double flops = 0;
    const double seconds = best_seconds([&] { flops = multiply_and_add(); });
    peak_flops_ = flops / seconds;
    const Floats floats(64 << 20, 1.F);
    peak_bytes_ = sizeof(float) * static_cast<double>(floats.size()) /
                  best_seconds([&] { read_through(floats); });
    std::printf("| peak | %.0f | | %.0f | |\n", peak_flops_ / 1e9, peak_bytes_ / 1e9);
  }

  void add(const char* name, double flops, double bytes, const std::function<void()>& work) const {
    const double seconds = best_seconds(work);
    std::printf("| %s | %.1f | %.0f | %.1f | %.0f |\n", name, flops / seconds / 1e9,
                100 * flops / seconds / peak_flops_, bytes / seconds / 1e9,
                100 * bytes / seconds / peak_bytes_);
  }

 private:
  double peak_flops_;
  double peak_bytes_;
};

double bytes_of(const ComplexBins& bins) {
  return sizeof(float) * static_cast<double>(bins.blocks() * bins.block_size());
}

void time_estimation(const Table& table, AudioView audio, const Workers& workers) {
  const Stft stft(16384);
  const Spectrogram mixture = stft.analyse(audio, workers);
  const double points = static_cast<double>(mixture.bins()) * mixture.rows();
  table.add("STFT", 5 * std::log2(stft.frame_size()) * points * audio.channels,
            1.25 * bytes_of(mixture), [&] { (void)stft.analyse(audio, workers); });

  // Per point and pass: the outputs, their weights, and the weighted covariances.
  constexpr int kN = kTalkers;
  constexpr int kIcaFlops =
      8 * kN * kN + 8 * kN + kN * (kN - 1) / 2 * (6 + 4 * kN) + kN * (3 + 2 * kN);
  const IcaOptions options{.sources = kN, .components = kN, .passes = 15};
  table.add("ICA", kIcaFlops * points * options.passes, bytes_of(mixture),
            [&] { separate_bins(mixture, options, workers); });

  // Each of the two updates forms the variances and two sums, at 2 operations a component each.
  constexpr int kComponents = 24;
  constexpr int kIterations = 4;
  const Moments powers = powers_of(Stft(2048).analyse(audio, workers), 2, {1e-4F, 1e-3F}, workers);
  PowerObservation observation(powers, 0.01F);
  std::vector<Nmf> sources = observation.random_sources(kComponents);
  const double values = 2.0 * kIterations * powers.values.bins() * powers.values.rows() * kN;
  table.add("NMF", 6 * kComponents * values, sizeof(float) * values, [&] {
    fit(sources, observation, {0, powers.values.blocks()}, {kIterations}, workers);
  });
}

// Only the products are counted. Each block reads all of its level's filters.
void time_convolution(const Table& table, const Workers& workers) {
  constexpr int kLiveRate = 48000;
  constexpr int kMicrophones = 8;
  const Partitioning partitioning(kLiveRate, kLiveRate / 100, kLiveRate);
  const FirBank bank(kTalkers, kMicrophones, partitioning.lookahead, partitioning.taps);
  const RoutedFilters filters{partition_filters(bank, partitioning, workers), {0, 1, 2}};
  double bytes = 0;
  for (std::size_t i = 0; i < filters.spectra.size(); ++i)
    bytes += bytes_of(filters.spectra[i]) * kLiveRate / partitioning.levels[i].block;
  Convolver convolver(partitioning, kMicrophones, kTalkers);
  const Audio input(kMicrophones, convolver.history() + partitioning.block());
  Audio output(kTalkers, partitioning.block());
  table.add("Live convolution", bytes, bytes, [&] {
    for (int done = 0; done < kLiveRate; done += partitioning.block())
      convolver.process(input.view(), filters, nullptr, output.span(), workers);
  });
}

void time_separation(const Scene& scene) {
  for (const double latency : {kFileLatency, kLiveLatency}) {
    Settings settings = settings_for(scene, latency);
    settings.refinement = Refinement::kAuto;
    std::printf("Three talkers at a latency of %g s: %.0f times real time\n", latency,
                kSeconds / best_seconds([&] { (void)separate(scene.mixture, settings); }));
  }
}

}  // namespace
}  // namespace bsssep::test

int main() {
  using namespace bsssep;
  using namespace bsssep::test;
  const Scene scene = synthetic_scene(array_layout(kTalkers, kTalkers), kRate, kSeconds);
  Audio audio(kTalkers, std::ssize(scene.mixture[0]));
  for (int m = 0; m < kTalkers; ++m) std::ranges::copy(scene.mixture[m], audio.span()[m].begin());
  const Workers workers(1);
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    std::printf(
        "\n| %s | GFLOP/s | %% of peak | GB/s | %% of peak |\n| --- | --- | --- | --- | --- |\n",
        hwy::TargetName(target));
    const Table table;
    time_estimation(table, audio.view(), workers);
    time_convolution(table, workers);
    time_separation(scene);
  }
}
