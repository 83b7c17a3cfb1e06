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

int Spectrum::in_stft(int bin) const {
  return bin < full_ ? bin : full_ + (bin - full_) * step_ + step_ / 2;
}

// Fills the block of one frame that begins at `first`, from `all` the bins of that frame.
void Spectrum::thin_block(const Spectrogram& all, int first, float* block) const {
  const bool windowed = stft_.window() == Window::kHann;
  const float side = windowed ? 0 : kHannOfNeighbour;
  const float middle = windowed ? 1 : kHannOfBin;
  for (int lane = 0; lane < kBlockBins; ++lane) {
    const int bin = std::min(in_stft(first + lane), all.bins() - 2);
    const float* below = all.at(bin - 1);
    const float* here = all.at(bin);
    const float* above = all.at(bin + 1);
    for (std::size_t i = 0; i < all.block_size(); i += kBlockBins)
      block[i + lane] = middle * here[i] + side * (below[i] + above[i]);
  }
}

Spectrogram Spectrum::observe(AudioView audio, int hop, std::span<const int> delays,
                              const Workers& workers) const {
  std::vector<std::int64_t> starts;
  for (std::int64_t centre = 0; centre <= audio.samples; centre += hop)
    starts.push_back(centre - stft_.frame_size() / 2);
  if (thinned_ == 0) return stft_.observe(audio, starts, bins(), workers, delays);
  Spectrogram kept(bins(), static_cast<int>(starts.size()), audio.channels);
  workers.for_each(kept.rows(), [&](int t) {
    const Spectrogram all =
        stft_.observe(audio, std::span(starts).subspan(t, 1), stft_.bins(), Workers(1), delays);
    for (int bin = 0; bin < full_; bin += kBlockBins)
      std::copy_n(all.at(bin), all.block_size(), kept.at(bin, t));
    for (int bin = full_; bin < kept.bins(); bin += kBlockBins)
      thin_block(all, bin, kept.at(bin, t));
  });
  return kept;
}

std::vector<int> Spectrum::nearest_in(const Spectrum& other) const {
  std::vector<int> theirs(bins());
  const double scale = bin_hz_ / other.bin_hz_;
  for (int bin = 0; bin < bins(); ++bin) {
    theirs[bin] = other.nearest(static_cast<int>(std::lrint(in_stft(bin) * scale)));
  }
  return theirs;
}

template <int kParts>
void Spectrum::spread(BinMatrices<kParts>& kept) const {
  BinMatrices<kParts> all(stft_.bins(), kept.rows(), kept.columns());
  std::copy_n(kept.at(0), full_ / kBlockBins * all.block_size(), all.at(0));
  for (int bin = full_; bin < all.blocks() * kBlockBins; ++bin) {
    const float* from = kept.at(nearest(bin));
    float* to = all.at(bin);
    for (std::size_t offset = 0; offset < all.block_size(); offset += kBlockBins)
      to[offset] = bin < all.bins() ? from[offset] : 0;
  }
  kept = std::move(all);
}

Demixing Spectrum::spread(Demixing demixing) const {
  if (thinned_ == 0) return demixing;
  spread(demixing.unmixing);
  spread(demixing.steering);
  spread(demixing.covariance.components);
  spread(demixing.covariance.noise);
  demixing.steady_share = {};
  return demixing;
}

}  // namespace bsssep
