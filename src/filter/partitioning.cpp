// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filter/partitioning.h"

#include <algorithm>
#include <bit>

namespace bsssep {

Partitioning::Partitioning(int rate, std::int64_t latency, int frame_size) {
  constexpr int kMostGrowth = 16;  // from one level's block to the next's
  // A block of 32 ms or so is cheap enough, and short enough to compute within one buffer.
  const int efficient = static_cast<int>(std::bit_ceil(rate / 32U));
  constexpr int kLongestBlocks = 8;  // in those; beyond, the FFT outgrows the cache
  const auto allowed =
      static_cast<unsigned>(std::min<std::int64_t>(latency / 6, kLongestBlocks * efficient));
  int block = static_cast<int>(std::bit_floor(allowed));
  lookahead =
      static_cast<int>(std::min<std::int64_t>(latency - block + 1, useful_lags(frame_size)));
  taps = lookahead + useful_lags(frame_size);
  for (int first_tap = 0; first_tap < taps;) {
    const int next = std::min(block * kMostGrowth, efficient);
    const int end = next > block ? next : std::max(taps, first_tap + 1);
    levels.push_back({block, first_tap, divide_up(end - first_tap, block), Fft(2 * block)});
    first_tap = end;
    block = next;
  }
  // A latency of several seconds gives its output in bursts.
  constexpr int kBurstSeconds = 8;
  constexpr int kBurstBlocks = 8;
  if (latency >= std::int64_t{kBurstSeconds} * rate) batch = kBurstBlocks;
}

FilterSpectra partition_filters(const FirBank& bank, const Partitioning& partitioning,
                                const Workers& workers) {
  const int shift = partitioning.lookahead - bank.lookahead;
  const int taps = shift + static_cast<int>(bank.taps.samples());
  FilterSpectra spectra;
  for (const Partitioning::Level& level : partitioning.levels) {
    const int partitions =
        std::min(divide_up(std::max(taps - level.first_tap, 0), level.block), level.partitions);
    ComplexBins& bins =
        spectra.emplace_back(level.fft.bins(), bank.outputs(), partitions * bank.microphones);
    workers.share(bank.outputs() * partitions, [&](Tasks& tasks) {
      Fft fft = level.fft;
      while (const auto task = tasks.next()) {
        const int output = *task / partitions;
        const int p = *task % partitions;
        const int start = level.first_tap + p * level.block;
        const int first = std::clamp(shift, start, start + level.block);
        const int count = std::min(start + level.block, taps) - first;
        std::fill_n(fft.samples(), fft.size(), 0.F);
        for (int m = 0; m < bank.microphones; ++m) {
          if (count > 0)
            std::copy_n(&bank.filter(output, m)[first - shift], count,
                        fft.samples() + first - start);
          fft.forward(bins, output, p * bank.microphones + m);
        }
      }
    });
  }
  return spectra;
}

}  // namespace bsssep
