// SPDX-License-Identifier: LGPL-2.1-or-later
#include "estimation/spectrum.h"

#include <algorithm>

namespace bsssep {
namespace {

constexpr std::int64_t kFullHz = 8000;

}  // namespace

Spectrum::Spectrum(const Stft& stft, int rate, int step)
    : stft_(stft),
      step_(stft.frame_size() > rate * 9 / 8 ? 2 * step : step),
      full_(round_up(static_cast<int>(kFullHz * stft.frame_size() / rate), kBlockBins)),
      thinned_(step > 1 ? std::max(stft.bins() - full_, 0) / step_ : 0) {}

Spectrogram Spectrum::observe(AudioView audio, std::span<const std::int64_t> starts,
                              std::span<const int> delays, const Workers& workers) const {
  if (thinned_ == 0) return stft_.observe(audio, starts, stft_.bins(), workers, delays);
  Spectrogram kept(full_ + thinned_, static_cast<int>(starts.size()), audio.channels);
  workers.for_each(kept.rows(), [&](int t) {
    const Spectrogram all =
        stft_.observe(audio, starts.subspan(t, 1), stft_.bins(), Workers(1), delays);
    const Spectrogram high = select_bins(all, full_ + step_ / 2, step_, thinned_);
    for (int bin = 0; bin < kept.bins(); bin += kBlockBins) {
      std::copy_n(bin < full_ ? all.at(bin) : high.at(bin - full_), all.block_size(),
                  kept.at(bin, t));
    }
  });
  return kept;
}

Demixing Spectrum::spread(Demixing demixing) const {
  if (thinned_ == 0) return demixing;
  for (ComplexBins* kept : {&demixing.unmixing, &demixing.steering, &demixing.covariance}) {
    ComplexBins all(stft_.bins(), kept->rows(), kept->columns());
    std::copy_n(kept->at(0), full_ / kBlockBins * all.block_size(), all.at(0));
    for (int bin = full_; bin < all.blocks() * kBlockBins; ++bin) {
      const float* from = kept->at(full_ + std::min((bin - full_) / step_, thinned_ - 1));
      float* to = all.at(bin);
      for (std::size_t offset = 0; offset < all.block_size(); offset += kBlockBins)
        to[offset] = from[offset];
    }
    *kept = std::move(all);
  }
  return demixing;
}

}  // namespace bsssep
