// SPDX-License-Identifier: LGPL-2.1-or-later
#include "estimation/spectrum.h"

#include <algorithm>

namespace bsssep {
namespace {

constexpr double kFullHz = 8000;

}  // namespace

Spectrum::Spectrum(const Stft& stft, int rate, int step)
    : stft_(stft),
      bin_hz_(static_cast<double>(rate) / stft.fft().size()),
      step_(step),
      full_(round_up(static_cast<int>(kFullHz / bin_hz_), kBlockBins)),
      thinned_(step > 1 ? std::max(stft.bins() - full_, 0) / step : 0) {
  if (thinned_ == 0) full_ = stft.bins();
}

int Spectrum::nearest(int bin) const {
  return std::min(bin < full_ ? bin : full_ + (bin - full_) / step_, bins() - 1);
}

Spectrogram Spectrum::observe(AudioView audio, std::span<const int> delays,
                              const Workers& workers) const {
  std::vector<std::int64_t> starts;
  for (std::int64_t centre = 0; centre <= audio.samples; centre += stft_.hop())
    starts.push_back(centre - stft_.frame_size() / 2);
  if (thinned_ == 0) return stft_.observe(audio, starts, bins(), workers, delays);
  Spectrogram kept(bins(), static_cast<int>(starts.size()), audio.channels);
  workers.for_each(kept.rows(), [&](int t) {
    const Spectrogram all =
        stft_.observe(audio, std::span(starts).subspan(t, 1), stft_.bins(), Workers(1), delays);
    const Spectrogram high = select_bins(all, full_ + step_ / 2, step_, thinned_);
    for (int bin = 0; bin < kept.bins(); bin += kBlockBins) {
      std::copy_n(bin < full_ ? all.at(bin) : high.at(bin - full_), all.block_size(),
                  kept.at(bin, t));
    }
  });
  return kept;
}

std::vector<int> Spectrum::nearest_in(const Spectrum& other) const {
  std::vector<int> theirs(bins());
  const double scale = bin_hz_ / other.bin_hz_;
  for (int bin = 0; bin < bins(); ++bin) {
    const int in_stft = bin < full_ ? bin : full_ + (bin - full_) * step_ + step_ / 2;
    theirs[bin] = other.nearest(static_cast<int>(std::lrint(in_stft * scale)));
  }
  return theirs;
}

Demixing Spectrum::spread(Demixing demixing) const {
  if (thinned_ == 0) return demixing;
  for (ComplexBins* kept : {&demixing.unmixing, &demixing.steering, &demixing.covariance}) {
    ComplexBins all(stft_.bins(), kept->rows(), kept->columns());
    std::copy_n(kept->at(0), full_ / kBlockBins * all.block_size(), all.at(0));
    for (int bin = full_; bin < all.blocks() * kBlockBins; ++bin) {
      const float* from = kept->at(nearest(bin));
      float* to = all.at(bin);
      for (std::size_t offset = 0; offset < all.block_size(); offset += kBlockBins)
        to[offset] = from[offset];
    }
    *kept = std::move(all);
  }
  return demixing;
}

}  // namespace bsssep
