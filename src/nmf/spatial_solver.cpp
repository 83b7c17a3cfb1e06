// SPDX-License-Identifier: LGPL-2.1-or-later
#include "nmf/spatial_solver.h"

#include <Eigen/Core>
#include <cmath>

#include "complete_settings.h"
#include "core/bin_block.h"
#include "core/eigen_maps.h"
#include "nmf/power_observation.h"
#include "tracking/azimuth.h"
#include "tracking/signature.h"

namespace bsssep {
namespace {

constexpr double kFittedHertz = 8000;
constexpr float kConverged = 1e-4F;

// With models.
constexpr int kModelPooledFrames = 2;
constexpr Floor kModelFloor{1e-4F, 1e-4F};
constexpr int kRestComponents = 32;

// Without.
constexpr double kBlindFrameSeconds = 0.256;  // spans most of a room's echo
constexpr Floor kBlindFloor{1e-6F, 1e-5F};
constexpr int kBlindComponents = 32;
constexpr Stopping kFromClusters{20};
constexpr Stopping kBlindStopping{30, kConverged};
constexpr double kRememberedSeconds = 3;  // of each source's direction

// Models start far below the rest, whose NMF needs some iterations before it can claim its part.
constexpr float kQuietStart = 1e-3F;

// Stands for the sources without a model, taken together.
constexpr int kRest = -1;

// A model's patterns on other bins, with a mean total of 1. Above its range they are silent.
RealBins resampled_patterns(const SourceModel& model, int bins, double bin_hertz) {
  constexpr float kLeastPower = 1e-9F;
  RealBins patterns(bins, 1, model.components);
  const int last = model.bins() - 1;
  const double step = bin_hertz / model.bin_hertz;
  // A triangle as wide as the coarser grid both interpolates and averages.
  const double reach = std::max(step, 1.0);
  std::vector<double> powers;
  double mean = 0;
  for (int bin = 0; bin < patterns.blocks() * kBlockBins; ++bin) {
    const double centre = bin * step;
    const int low = std::max(0, static_cast<int>(std::ceil(centre - reach)));
    const int high = std::min(last, static_cast<int>(centre + reach));
    for (int k = 0; k < model.components; ++k) {
      double sum = 0;
      for (int f = low; f <= high; ++f) {
        sum +=
            model.patterns[k * model.bins() + f] * std::max(0.0, 1 - std::abs(f - centre) / reach);
      }
      powers.push_back(sum);
      mean += sum / bins;
    }
  }
  for (int i = 0; i < std::ssize(powers); ++i) {
    *patterns.at(i / model.components, 0, i % model.components) =
        static_cast<float>(mean > 0 ? powers[i] / mean : 0) + kLeastPower;
  }
  return patterns;
}

void add(AudioView from, AudioSpan to, float gain = 1) {
  for (int channel = 0; channel < from.channels; ++channel) {
    as_array(to[channel]) += gain * as_array(from[channel]);
  }
}

// From 0 for a point to 1 for sound from all sides: the narrowest source in the first bin.
float least_width(const SpatialObservation& observation) {
  const int size = observation.covariances().channels;
  const RealBins& spatial = observation.spatial();
  if (size == 1) return 0;
  float narrowest = 1;
  for (int n = 0; n < spatial.rows(); ++n) {
    float trace = 0;
    float squares = 0;
    for (int e = 0; e < spatial.columns(); ++e) {
      const float entry = *spatial.at(0, n, e);
      const bool diagonal = e % (size + 1) == 0;
      trace += diagonal ? entry : 0;
      squares += (diagonal ? 1 : 2) * entry * entry;
    }
    narrowest = std::min(narrowest, (1 - squares / (trace * trace)) * size / (size - 1));
  }
  return narrowest;
}

// Each source's part of the power that was observed, by its posterior probability.
RealBins shared_powers(RealBins posteriors, const Moments& covariances) {
  const int size = covariances.channels;
  for (int bin = 0; bin < posteriors.bins(); bin += kBlockBins) {
    for (int t = 0; t < posteriors.rows(); ++t) {
      BinBlock::Part power = BinBlock::Part::Zero();
      for (int i = 0; i < size; ++i)
        power += BinBlock::Part::Map(covariances.values.at(bin, t, i * size + i));
      for (int n = 0; n < posteriors.columns(); ++n)
        BinBlock::Part::Map(posteriors.at(bin, t, n)) *= power / size;
    }
  }
  return posteriors;
}

}  // namespace

// One separation of a window, and where its results go.
struct SpatialSolver::Stage {
  const Stft& stft;
  int pooled;
  Floor floor;
  std::vector<int> sources;  // source numbers, or kRest
  std::vector<Nmf> start;
  AudioSpan out;
  AudioSpan rest;
  bool in_room = true;  // each bin has its own directions
  int second_pass = 0;  // iterations, where the settings leave the choice
};

SpatialSolver::SpatialSolver(const Settings& settings)
    : settings_(settings),
      microphones_(static_cast<int>(settings.microphones.size())),
      sources_(output_count(settings)),
      images_(image_count(settings)),
      model_stft_(settings.frame_size > 0 ? settings.frame_size : model_frame_size(settings.rate)),
      blind_stft_(settings.frame_size > 0
                      ? settings.frame_size
                      : fast_fft_size(static_cast<int>(kBlindFrameSeconds * settings.rate))),
      reports_(blank_reports()) {
  for (int source = 0; source < sources_; ++source) {
    const auto& model = settings.per_source[source].model;
    (model ? modelled_ : unmodelled_).push_back(source);
    if (model)
      patterns_.push_back(resampled_patterns(*model, model_stft_.bins(), bin_hertz(model_stft_)));
  }
}

WindowSolver::Shape SpatialSolver::shape() const {
  const int floats = 2 * microphones_ * (microphones_ + 6) + 2 * sources_ * (images_ + 3);
  return {microphones_, sources_, images_, floats, false};
}

Reports SpatialSolver::blank_reports() const {
  SourceReport blank;
  blank.channel = settings_.reference >= 0 ? settings_.reference : settings_.microphones[0];
  return Reports(sources_, blank);
}

void SpatialSolver::reset() {
  clusters_.reset();
  reports_ = blank_reports();
}

Band SpatialSolver::fitted_band(const Stage& stage) const {
  return band_below(kFittedHertz, settings_.rate, stage.stft.frame_size());
}

int SpatialSolver::rank() const {
  return settings_.spatial_rank > 0 ? std::min(settings_.spatial_rank, microphones_) : microphones_;
}

void SpatialSolver::bypass(AudioView window, AudioSpan out) const {
  const int first = images_ == 1 ? microphone_of(settings_, settings_.reference) : 0;
  silence(out);
  for (int source = 0; source < sources_; ++source) {
    add(window.select(first, images_), out.select(source * images_, images_), 1.F / sources_);
  }
}

void SpatialSolver::solve(AudioView window, std::int64_t fresh, const Reports* /*given*/,
                          AudioSpan out, const Workers& workers) {
  const float fresh_share = static_cast<float>(fresh) / window.samples;
  silence(out);
  if (modelled_.empty()) return separate_blindly(window, fresh_share, out, workers);
  Audio rest(microphones_, unmodelled_.size() > 1 ? window.samples : 0);
  separate_modelled(window, rest.span(), out, workers);
  if (unmodelled_.size() > 1) separate_blindly(rest.view(), fresh_share, out, workers);
}

void SpatialSolver::separate_modelled(AudioView window, AudioSpan rest, AudioSpan out,
                                      const Workers& workers) {
  Stage stage{model_stft_, kModelPooledFrames, kModelFloor, modelled_, {}, out, rest};
  Spectrogram mixture = stage.stft.analyse(window, workers);
  Moments covariances = covariances_of(mixture, stage.pooled, stage.floor, workers);
  if (covariances.scale == 0) return;
  const int frames = covariances.values.rows();
  for (const RealBins& patterns : patterns_) {
    stage.start.emplace_back(patterns, frames, unmodelled_.empty() ? 1.F / sources_ : kQuietStart);
    stage.start.back().patterns_fixed = true;
  }
  if (!unmodelled_.empty()) {
    stage.sources.push_back(unmodelled_.size() > 1 ? kRest : unmodelled_[0]);
    stage.start.push_back(Nmf::random(covariances.means, 0, kRestComponents, frames, 0));
  }

  std::vector<Nmf> sources = stage.start;
  SpatialObservation observation(covariances, static_cast<int>(sources.size()));
  const Band band = fitted_band(stage);
  // The mix is first taken for one of panned sources, whose directions all bins share. How narrow
  // they come out shows what kind of mix it is.
  constexpr float kWidestPoint = 0.15F;
  constexpr float kWidestCentre = 0.55F;
  Stopping stopping{6, kConverged};  // bins that go their own ways for long fit the models' errors
  observation.set_tied(true);
  fit(sources, observation, band, {10}, workers);
  const float width = least_width(observation);
  stage.in_room = width >= kWidestCentre;
  if (stage.in_room) {
    stopping.iterations = 60;
  } else if (width < kWidestPoint || rank() < microphones_) {
    fit(sources, observation, band, {15, kConverged}, workers);
    // Only here does a second stage help: points cannot describe a mix that has width.
    const auto is_open = [](const SourceSettings& own) { return own.second_pass < 0; };
    if (width >= kWidestPoint && std::ranges::all_of(settings_.per_source, is_open))
      stage.second_pass = 30;
  } else {
    // Produced stereo: every source has a centre and a wide part. Left to itself, the fit would
    // separate centre from width, so it starts again with spectra counting for most.
    stage.floor.diffuse = 0.1F;
    covariances = covariances_of(mixture, stage.pooled, stage.floor, workers);
    sources = stage.start;
    observation.start_round();
    for (int i = 0; i < 8; ++i) update_activations(sources, observation, band, workers);
  }
  observation.set_tied(false);
  if (rank() < microphones_) observation.start_from(observation.spatial(), rank(), workers);
  fit(sources, observation, band, stopping.unless(settings_.em_iterations), workers);
  extend_upwards(sources, observation, band, workers);
  render(stage, WienerFilter(std::move(mixture), sources, observation, workers), workers);
}

void SpatialSolver::separate_blindly(AudioView window, float fresh, AudioSpan out,
                                     const Workers& workers) {
  Stage stage{blind_stft_, 1, kBlindFloor, unmodelled_, {}, out, {}};
  const int count = static_cast<int>(unmodelled_.size());
  Spectrogram mixture = stage.stft.analyse(window, workers);
  const Moments covariances = covariances_of(mixture, stage.pooled, stage.floor, workers);
  if (covariances.scale == 0) return;
  if (!clusters_)
    clusters_.emplace(count, bin_hertz(stage.stft),
                      kRememberedSeconds * settings_.rate / stage.stft.hop());
  const Band band = fitted_band(stage);
  {
    const Moments powers =
        as_moments(shared_powers(clusters_->fit(covariances, fresh, workers), covariances),
                   stage.floor, workers);
    PowerObservation shares(powers, 0);
    stage.start = shares.random_sources(kBlindComponents);
    fit(stage.start, shares, band, kFromClusters, workers);
    extend_upwards(stage.start, shares, band, workers);
  }
  std::vector<Nmf> sources = stage.start;
  SpatialObservation observation(covariances, count);
  observation.start_from(clusters_->spatial(), rank(), workers);
  fit(sources, observation, band, kBlindStopping.unless(settings_.em_iterations), workers);
  extend_upwards(sources, observation, band, workers);
  render(stage, WienerFilter(std::move(mixture), sources, observation, workers), workers);
}

// Cho and Kim's second stage separates a source's image again, from the same starting models. What
// it takes out goes to the other sources, so that the outputs still sum to the input.
void SpatialSolver::render(const Stage& stage, const WienerFilter& filter, const Workers& workers) {
  const int count = static_cast<int>(stage.sources.size());
  report(stage, filter);
  for (int index = 0; index < count; ++index) {
    const int source = stage.sources[index];
    const int iterations =
        source == kRest ? 0 : std::max(settings_.per_source[source].second_pass, stage.second_pass);
    if (iterations <= 0) {
      add_image(stage, filter, index, workers);
      continue;
    }
    Spectrogram image = filter.image(index, 0, microphones_, workers);
    const Moments covariances = covariances_of(image, stage.pooled, stage.floor, workers);
    if (covariances.scale == 0) continue;
    std::vector<Nmf> sources = stage.start;
    SpatialObservation observation(covariances, count);
    // Directions are found afresh: the first stage's would explain all of their own image.
    observation.set_tied(!stage.in_room);
    if (stage.in_room) observation.start_from(filter.spatial(), rank(), workers);
    const Band band = fitted_band(stage);
    fit(sources, observation, band, {iterations}, workers);
    observation.set_tied(false);
    extend_upwards(sources, observation, band, workers);
    const WienerFilter second(std::move(image), sources, observation, workers);
    for (int part = 0; part < count; ++part) add_image(stage, second, part, workers);
  }
}

// A source is heard where it has the largest share of the power. That is settled when it is first
// loud enough to tell, because a later change would be heard.
void SpatialSolver::report(const Stage& stage, const WienerFilter& filter) {
  constexpr double kAudibleShare = 0.01;
  const int count = static_cast<int>(stage.sources.size());
  Eigen::ArrayXXd shares(count, microphones_);
  for (int index = 0; index < count; ++index) {
    for (int i = 0; i < microphones_; ++i) shares(index, i) = filter.power(index, i);
  }
  // Nothing is heard well at a microphone that is all but dead.
  const Eigen::ArrayXXd totals = shares.colwise().sum() + kAudibleShare * shares.sum();
  shares /= totals.replicate(count, 1);
  Demixing directions;
  directions.steering = directions.unmixing = steering_of(filter.spatial());
  Fft fft(Signature::kFftSize);
  for (int index = 0; index < count; ++index) {
    const int source = stage.sources[index];
    int best = 0;
    if (source == kRest || shares.row(index).maxCoeff(&best) < kAudibleShare) continue;
    SourceReport& report = reports_[source];
    if (!report.found && settings_.reference < 0) report.channel = settings_.microphones[best];
    report.found = true;
    const Signature signature(directions, index, bin_hertz(stage.stft));
    std::ranges::copy(signature.delays(fft), report.delays.begin());
    if (!settings_.positions.empty())
      report.azimuth = find_azimuth(settings_.positions, report.delays);
  }
}

void SpatialSolver::add_image(const Stage& stage, const WienerFilter& filter, int index,
                              const Workers& workers) const {
  const int source = stage.sources[index];
  const AudioSpan to = source == kRest ? stage.rest : stage.out.select(source * images_, images_);
  const int first =
      to.channels == microphones_ ? 0 : microphone_of(settings_, reports_[source].channel);
  Audio image(to.channels);
  stage.stft.synthesise(filter.image(index, first, to.channels, workers), image.extend(to.samples),
                        workers);
  add(image.view(), to);
}

}  // namespace bsssep
