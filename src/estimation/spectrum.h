// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <span>

#include "ica/ica.h"
#include "stft/stft.h"

namespace bsssep {

// The bins of an STFT that are estimated: all up to 8 kHz, and some above, where there is
// little to hear and the least movement undoes fine detail. That halves time and memory at 48 kHz.
class Spectrum {
 public:
  // Every `step`th is kept, or half as many of the longest frames. 1 keeps all.
  Spectrum(const Stft& stft, int rate, int step);

  // Stft::observe() of those bins.
  [[nodiscard]] Spectrogram observe(AudioView audio, std::span<const std::int64_t> starts,
                                    std::span<const int> delays, const Workers& workers) const;
  // Gives each bin that was left out the matrices of the nearest that was not.
  [[nodiscard]] Demixing spread(Demixing demixing) const;

 private:
  const Stft& stft_;
  int step_;
  int full_;     // bins before the first that is left out
  int thinned_;  // bins kept after those
};

}  // namespace bsssep
