// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <cstdint>
#include <vector>

#include "core/audio.h"
#include "filter/partitioning.h"

namespace bsssep {

// Filters to convolve with, and the channel of the result that each of their outputs goes to.
struct RoutedFilters {
  FilterSpectra spectra;
  std::vector<int> channels;
};

// Overlap-save convolution of several microphones with partitioned filters, which can be changed
// smoothly. Once constructed, it allocates only to share a batch among threads.
class Convolver {
 public:
  Convolver(const Partitioning& partitioning, int microphones, int channels);

  // Samples before the block that process() reads.
  [[nodiscard]] int history() const { return 2 * fade_length_; }
  // Whether the next block begins one of the longest blocks. Filters may change only there.
  [[nodiscard]] bool at_boundary() const { return position_ % fade_length_ == 0; }

  // `input` is history() and as many blocks as `output`, at most Partitioning::batch. If there are
  // `fading` filters, there is one block, and they give way to `filters` over the course of the
  // longest block. After Cancelled, only restart() may follow.
  void process(AudioView input, const RoutedFilters& filters, const RoutedFilters* fading,
               AudioSpan output, const Workers& workers);
  // Forgets the input.
  void restart();

 private:
  // For one block of a batch.
  struct Scratch {
    Fft fft;
    ComplexBins sums;  // channels x 1
  };
  struct Level {
    int block;
    int slots;
    ComplexBins inputs;  // a ring of spectra: 1 x (slot * microphones + microphone)
    int newest = 0;      // the slot; older spectra follow it
    std::vector<Scratch> scratch;
    Audio output;  // the current block
  };

  void convolve(int index, AudioView input, const RoutedFilters& filters,
                const RoutedFilters* fading, AudioSpan output, const Workers& workers);
  void add_output(int index, int age, const RoutedFilters& filters, const float* gains,
                  AudioSpan output);

  int fade_length_;
  Floats fade_in_;
  Floats fade_out_;
  std::vector<Level> levels_;
  std::int64_t position_ = 0;
};

}  // namespace bsssep
