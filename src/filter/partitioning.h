// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <cstdint>
#include <vector>

#include "core/bins.h"
#include "core/workers.h"
#include "filter/fir_design.h"
#include "stft/fft.h"

namespace bsssep {

// How filters are cut up for convolution within a latency: early taps into short partitions, which
// add little delay, and later taps into longer ones, which cost less.
struct Partitioning {
  struct Level {
    int block;      // samples in and out at a time, and taps in each partition
    int first_tap;  // 0 for the first level, and `block` for the others
    int partitions;
    Fft fft;  // of two blocks
  };

  // For filters designed from frames of up to `frame_size`.
  Partitioning(int rate, std::int64_t latency, int frame_size);

  [[nodiscard]] int block() const { return levels.front().block; }
  [[nodiscard]] int longest_block() const { return levels.back().block; }

  int lookahead;  // with block() - 1 samples of buffering, at most the latency
  int taps;
  int batch = 1;  // blocks that threads may share; more than one only with a single level
  std::vector<Level> levels;
};

// The spectra of a bank's partitions: per level, outputs x (partition * microphones + microphone).
// Partitions beyond the bank's taps are left out.
using FilterSpectra = std::vector<ComplexBins>;

FilterSpectra partition_filters(const FirBank& bank, const Partitioning& partitioning,
                                const Workers& workers);

}  // namespace bsssep
