// SPDX-License-Identifier: LGPL-2.1-or-later

// The updates against likelihoods that are computed here, plainly and in double precision.

#include <gtest/gtest.h>

#include <Eigen/Dense>
#include <functional>

#include "core/audio.h"
#include "nmf/power_observation.h"
#include "nmf/spatial_observation.h"
#include "nmf/wiener_filter.h"
#include "stft/stft.h"
#include "support/scene.h"
#include "unit/every_target.h"

namespace bsssep::test {
namespace {

constexpr Floor kFloor{1e-4F, 1e-4F};
constexpr int kComponents = 5;  // like the bins and frames, no multiple of any vector

Spectrogram talkers_at(int microphones, const Workers& workers) {
  const Scene scene = synthetic_scene(array_layout(3, microphones), 8000, 1.3);
  Audio audio(microphones, std::ssize(scene.mixture[0]));
  for (int m = 0; m < microphones; ++m)
    std::ranges::copy(scene.mixture[m], audio.span()[m].begin());
  return Stft(192).analyse(audio.view(), workers);
}

double variance(const Nmf& nmf, int bin, int t) {
  double sum = 0;
  for (int k = 0; k < nmf.components(); ++k) {
    sum += static_cast<double>(*nmf.patterns().at(bin, 0, k)) * nmf.activations(t)[k];
  }
  return sum;
}

Eigen::MatrixXcd unpacked(const RealBins& packed, int bin, int row, int size) {
  Eigen::MatrixXcd matrix(size, size);
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j <= i; ++j) {
      const double imaginary = i == j ? 0 : *packed.at(bin, row, j * size + i);
      matrix(i, j) = {*packed.at(bin, row, i * size + j), imaginary};
      matrix(j, i) = std::conj(matrix(i, j));
    }
  }
  return matrix;
}

// Over all points, the padding of the last block too: it is fitted like any silent bin.
double mean_over(const RealBins& values, const std::function<double(int, int)>& term) {
  const int bins = values.blocks() * kBlockBins;
  double sum = 0;
  for (int bin = 0; bin < bins; ++bin) {
    for (int t = 0; t < values.rows(); ++t) sum += term(bin, t);
  }
  return sum / bins / values.rows();
}

double log_likelihood(std::span<const Nmf> sources, const PowerObservation& observation) {
  const Moments& data = observation.powers();
  return mean_over(data.values, [&](int bin, int t) {
    double sum = 0;
    for (int n = 0; n < data.channels; ++n) {
      double model = variance(sources[n], bin, t) + *data.floors.at(bin);
      for (int k = 0; k < data.channels; ++k) {
        model += *observation.leakage().at(bin, n, k) * *data.values.at(bin, t, k);
      }
      sum -= std::log(model) + *data.values.at(bin, t, n) / model;
    }
    return sum;
  });
}

double log_likelihood(std::span<const Nmf> sources, const SpatialObservation& observation) {
  const Moments& data = observation.covariances();
  const int size = data.channels;
  return mean_over(data.values, [&](int bin, int t) {
    Eigen::MatrixXcd model = Eigen::MatrixXcd::Identity(size, size) * *data.floors.at(bin);
    for (int n = 0; n < std::ssize(sources); ++n) {
      model += variance(sources[n], bin, t) * unpacked(observation.spatial(), bin, n, size);
    }
    const Eigen::PartialPivLU<Eigen::MatrixXcd> factors(model);
    return -std::log(factors.determinant().real()) -
           factors.solve(unpacked(data.values, bin, t, size)).trace().real();
  });
}

template <class Model>
void expect_climb(std::vector<Nmf>& sources, Model& observation, int iterations,
                  const Workers& workers) {
  constexpr double kRounding = 1e-5;
  const Band band{0, sources[0].patterns().blocks()};
  const double first = log_likelihood(sources, observation);
  double last = first;
  for (int step = 0; step < 2 * iterations; ++step) {
    if (step % 2 == 0) {
      update_activations(sources, observation, band, workers);
    } else {
      update_patterns(sources, observation, band, workers);
    }
    const double now = log_likelihood(sources, observation);
    EXPECT_GE(now, last - kRounding) << "step " << step;
    last = now;
  }
  EXPECT_GT(last, first + 0.1);
}

std::vector<Nmf> random_sources(const Moments& moments) {
  std::vector<Nmf> sources;
  sources.reserve(3);
  for (int n = 0; n < 3; ++n) {
    sources.push_back(Nmf::random(moments.means, 0, kComponents, moments.values.rows(), n));
  }
  return sources;
}

void climb_with_leakage(int signals, float leakage, int iterations) {
  const Workers workers(1);
  const Moments powers = powers_of(talkers_at(signals, workers), 2, kFloor, workers);
  PowerObservation observation(powers, leakage);
  std::vector<Nmf> sources = observation.random_sources(kComponents);
  expect_climb(sources, observation, iterations, workers);
}

void climb_spatially(int microphones, int rank, int iterations) {
  const Workers workers(1);
  const Moments covariances = covariances_of(talkers_at(microphones, workers), 3, kFloor, workers);
  SpatialObservation observation(covariances, 3);
  std::vector<Nmf> sources = random_sources(covariances);
  observation.set_tied(true);
  expect_climb(sources, observation, 3, workers);
  observation.set_tied(false);
  observation.start_from(observation.spatial(), rank, workers);
  expect_climb(sources, observation, iterations, workers);
}

using Likelihood = EveryTarget;
ON_EVERY_TARGET(Likelihood);

TEST_P(Likelihood, NeverFallsInPlainNmf) { climb_with_leakage(1, 0, 30); }

TEST_P(Likelihood, NeverFallsWithLeakage) {
  for (const int signals : {2, 3, 5}) climb_with_leakage(signals, 0.01F, 20);
}

TEST_P(Likelihood, NeverFallsAtAnySpatialRank) {
  for (int microphones = 1; microphones <= 3; ++microphones) {
    for (int rank = 1; rank <= microphones; ++rank) {
      SCOPED_TRACE(testing::Message() << microphones << " microphones, rank " << rank);
      climb_spatially(microphones, rank, 25);
    }
  }
}

TEST_P(Likelihood, GivesWienerImagesThatSumToTheMixture) {
  for (const int microphones : {1, 2, 3}) {
    const Workers workers(1);
    const Spectrogram mixture = talkers_at(microphones, workers);
    const Moments covariances = covariances_of(mixture, 2, kFloor, workers);
    SpatialObservation observation(covariances, 3);
    std::vector<Nmf> sources = random_sources(covariances);
    fit(sources, observation, {0, mixture.blocks()}, {10}, workers);
    const WienerFilter filter(mixture, sources, observation, workers);
    const std::array images = {filter.image(0, 0, microphones, workers),
                               filter.image(1, 0, microphones, workers),
                               filter.image(2, 0, microphones, workers)};
    const double error = mean_over(covariances.values, [&](int bin, int t) {
      std::complex<float> left = mixture.get(bin, t, microphones - 1);
      for (const Spectrogram& image : images) left -= image.get(bin, t, microphones - 1);
      return std::norm(left) * covariances.scale;
    });
    EXPECT_LT(error, 1e-7) << microphones << " microphones";
  }
}

}  // namespace
}  // namespace bsssep::test
