// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <span>
#include <vector>

#include "ica/ica.h"
#include "stft/stft.h"

namespace bsssep {

// The bins of an STFT that are estimated: all up to 8 kHz, and some above, where there is
// little to hear and the least movement undoes fine detail. That halves time and memory at 48 kHz.
class Spectrum {
 public:
  // Above 8 kHz every `step`th is kept. 1 keeps all.
  Spectrum(const Stft& stft, int rate, int step);

  // Bins before the first that is left out. Those after it always have the Hann window.
  [[nodiscard]] int full() const { return full_; }
  [[nodiscard]] const Stft& stft() const { return stft_; }
  // Between the bins up to 8 kHz.
  [[nodiscard]] double bin_hz() const { return bin_hz_; }

  // Stft::observe() of those bins, with frame t centred on sample t * hop.
  [[nodiscard]] Spectrogram observe(AudioView audio, int hop, std::span<const int> delays,
                                    const Workers& workers) const;
  // For each of its bins, the nearest of `other`'s.
  [[nodiscard]] std::vector<int> nearest_in(const Spectrum& other) const;
  // Gives each bin that was left out the matrices of the nearest that was not.
  [[nodiscard]] Demixing spread(Demixing demixing) const;

 private:
  [[nodiscard]] int bins() const { return full_ + thinned_; }
  // The one that is kept nearest to a bin of the STFT.
  [[nodiscard]] int nearest(int bin) const;
  // The reverse.
  [[nodiscard]] int in_stft(int bin) const;
  template <int kParts>
  void spread(BinMatrices<kParts>& kept) const;
  void thin_block(const Spectrogram& all, int first, float* block) const;

  Stft stft_;
  double bin_hz_;
  int step_;
  int full_;     // bins before the first that is left out
  int thinned_;  // bins kept after those
};

}  // namespace bsssep
