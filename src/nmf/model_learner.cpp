// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nmf/model_learner.h"

#include <numeric>

#include "nmf/power_observation.h"

namespace bsssep {
namespace {

constexpr std::size_t kMostSpectra = 2048;  // three minutes' worth
constexpr int kPooledFrames = 2;
constexpr float kSilence = 1e-12F;  // mean power of a sample: -120 dB

}  // namespace

ModelLearner::ModelLearner(int rate, int channels)
    : rate_(rate),
      stft_(model_frame_size(rate)),
      reader_(channels, all_channels(channels)),
      audio_(channels) {}

void ModelLearner::push(std::span<const float> interleaved) {
  while (std::ssize(interleaved) >= audio_.channels()) {
    audio_.append(reader_.take(interleaved));
    reader_.restart();
    take_spectra();
  }
}

void ModelLearner::take_spectra() {
  const Workers workers(1);
  const std::array<std::int64_t, kPooledFrames> starts = {0, stft_.hop()};
  while (audio_.samples() >= starts.back() + stft_.frame_size()) {
    const Spectrogram frames = stft_.analyse(audio_.view(), starts, stft_.bins(), workers);
    std::vector<float> spectrum(frames.bins(), 0.F);
    for (int t = 0; t < frames.rows(); ++t) {
      for (int channel = 0; channel < frames.columns(); ++channel) {
        for (int bin = 0; bin < frames.bins(); ++bin) {
          spectrum[bin] += std::norm(frames.get(bin, t, channel));
        }
      }
    }
    const float energy = std::accumulate(spectrum.begin(), spectrum.end(), 0.F);
    if (energy > kSilence * frames.bins() * stft_.frame_size()) remember(std::move(spectrum));
    audio_.drop_front(kPooledFrames * stft_.hop());
  }
}

// Reservoir sampling: every spectrum so far is equally likely to be among those kept.
void ModelLearner::remember(std::vector<float> spectrum) {
  ++heard_;
  if (spectra_.size() < kMostSpectra) {
    spectra_.push_back(std::move(spectrum));
  } else if (const std::uint64_t place = random_() % heard_; place < kMostSpectra) {
    spectra_[place] = std::move(spectrum);
  }
}

std::optional<SourceModel> ModelLearner::finish(int components, int iterations,
                                                const Workers& workers) {
  // A high floor spends the components on what is loud enough to matter in a mix.
  constexpr Floor kFloor{0.03F, 0.03F};
  constexpr Stopping kStopping{200, 1e-5F};
  silence(audio_.extend(stft_.frame_size()));
  take_spectra();
  if (spectra_.empty()) return std::nullopt;

  const int frames = static_cast<int>(spectra_.size());
  RealBins spectra(stft_.bins(), frames, 1);
  spectra.set_zero();
  for (int t = 0; t < frames; ++t) {
    for (int bin = 0; bin < spectra.bins(); ++bin) *spectra.at(bin, t) = spectra_[t][bin];
  }
  const Moments powers = as_moments(std::move(spectra), kFloor, workers);
  PowerObservation observation(powers, 0);
  std::vector<Nmf> sources = observation.random_sources(components);
  const Band band{0, powers.values.blocks()};
  fit(sources, observation, band, kStopping.unless(iterations), workers);

  const Nmf& nmf = sources[0];
  SourceModel model{static_cast<double>(rate_) / stft_.frame_size(), components, {}};
  for (int k = 0; k < components; ++k) {
    float use = 0;
    for (int t = 0; t < frames; ++t) use += nmf.activations(t)[k] / frames;
    for (int bin = 0; bin < stft_.bins(); ++bin) {
      model.patterns.push_back(*nmf.patterns().at(bin, 0, k) * use);
    }
  }
  return model;
}

}  // namespace bsssep
