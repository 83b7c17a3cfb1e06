// SPDX-License-Identifier: LGPL-2.1-or-later

// ICA and alignment, on mixtures whose matrices are known, against plain references.

#include "ica/ica.h"

#include <numbers>
#include <numeric>
#include <random>

#include "alignment/alignment.h"
#include "ica/images.h"
#include "ica/refinement.h"
#include "stft/stft.h"
#include "unit/every_target.h"

namespace bsssep::test {
namespace {

using Complex = std::complex<float>;

std::vector<int> first_of(const Permutation& order, int count) {
  return {order.begin(), order.begin() + count};
}

TEST(QuanAndBae, EachRowTakesItsLargestColumn) {
  const Scores covariance = {{{-.46, .70, -.29}, {.68, -.52, -.20}, {-.25, -.24, .59}}};
  EXPECT_EQ(first_of(assign_by_reliability(covariance, 3), 3), std::vector({1, 0, 2}));
}

TEST(QuanAndBae, TheMoreReliableRowWinsAClash) {
  // The reliabilities are .25, .11 and .14, so the third row chooses before the second. Our copy of
  // the paper prints the identity here, against its own rule.
  const Scores covariance = {{{.21, -.21, -.04}, {-.09, .10, -.01}, {-.20, .19, .05}}};
  EXPECT_EQ(first_of(assign_by_reliability(covariance, 3), 3), std::vector({0, 2, 1}));
}

// Loudness in each frame, as speech has it: the same in all of a source's bins, and often near
// zero.
Signal envelope(int frames, int source) {
  Signal loudness = white_noise(frames, 50 + source);
  for (float& value : loudness) value *= value;
  return loudness;
}

// x = A s in every bin. Sizes are no multiples of a vector's length.
struct Mixture {
  static constexpr int kBins = 19;
  static constexpr int kFrames = 301;

  Mixture(int sources, int microphones)
      : mixing(random_bins(kBins, sources, microphones, 1)), x(kBins, kFrames, microphones) {
    const ComplexBins phases = random_bins(kBins, kFrames, sources, 2);
    x.set_zero();
    for (int k = 0; k < sources; ++k) {
      const Signal loudness = envelope(kFrames, k);
      for (int i = 0; i < kBins * kFrames; ++i) {
        const int bin = i % kBins;
        const int t = i / kBins;
        const Complex s = phases.get(bin, t, k) * loudness[t];
        for (int m = 0; m < microphones; ++m) {
          x.set(bin, t, m, x.get(bin, t, m) + mixing.get(bin, k, m) * s);
        }
      }
    }
  }

  // The mean share of an output's power that is not from its strongest source.
  [[nodiscard]] double leakage(const Demixing& demixing) const {
    double sum = 0;
    for (int bin = 0; bin < kBins; ++bin) {
      std::vector<bool> heard(mixing.rows());
      for (int k = 0; k < mixing.rows(); ++k) {
        std::vector<double> powers(mixing.rows());
        for (int s = 0; s < mixing.rows(); ++s) {
          powers[s] = std::norm(dot(demixing.unmixing, k, mixing, s, bin));
        }
        const auto strongest = std::ranges::max_element(powers);
        const bool twice = heard[strongest - powers.begin()];
        heard[strongest - powers.begin()] = true;
        sum += twice ? 1 : 1 - *strongest / std::reduce(powers.begin(), powers.end());
      }
    }
    return sum / (kBins * mixing.rows());
  }

  static Complex dot(const ComplexBins& a, int a_row, const ComplexBins& b, int b_row, int bin) {
    Complex sum = 0;
    for (int m = 0; m < a.columns(); ++m) sum += a.get(bin, a_row, m) * b.get(bin, b_row, m);
    return sum;
  }

  ComplexBins mixing;  // sources x microphones
  Spectrogram x;
};

// The mean over the frames of f(t).
template <class Function>
Complex mean(const Function& f) {
  Complex sum = 0;
  for (int t = 0; t < Mixture::kFrames; ++t) sum += f(t);
  return sum / static_cast<float>(Mixture::kFrames);
}

using Ica = EveryTarget;
ON_EVERY_TARGET(Ica);

TEST_P(Ica, BeginsWithTheCovarianceAndWhitens) {
  // Of many microphones, only the strongest components are found.
  for (const int size : {4, 5, 13}) {
    const Mixture mixture(4, size);
    const Spectrogram& x = mixture.x;
    const Demixing start = separate_bins(x, {.sources = 3, .components = 4}, workers_);
    const ComplexBins& components = start.covariance.components;
    for (int i = 0; i < Mixture::kBins * size * size; ++i) {
      const int bin = i % Mixture::kBins;
      const int a = i / Mixture::kBins / size;
      const int b = i / Mixture::kBins % size;
      const Complex plain = mean([&](int t) { return x.get(bin, t, a) * conj(x.get(bin, t, b)); });
      Complex kept = 0;
      for (int c = 0; c < components.rows(); ++c)
        kept += components.get(bin, c, a) * conj(components.get(bin, c, b));
      const float power =
          std::abs(mean([&](int t) { return std::abs(x.get(bin, t, a) * x.get(bin, t, b)); }));
      ASSERT_LT(std::abs(kept - plain), 0.03 * power) << size << ", " << i;
      if (std::max(a, b) >= start.sources()) continue;
      const Complex white = mean([&](int t) {
        return Mixture::dot(start.unmixing, a, x, t, bin) *
               conj(Mixture::dot(start.unmixing, b, x, t, bin));
      });
      ASSERT_LT(std::abs(white - (a == b ? 1.F : 0.F)), 0.01) << size << ", " << i;
    }
  }
}

TEST_P(Ica, AuxiliaryUpdatesSeparateEveryBin) {
  for (const auto& [sources, microphones] : {std::pair{2, 2}, {3, 3}, {3, 7}, {5, 6}, {8, 8}}) {
    const Mixture mixture(sources, microphones);
    const IcaOptions options{.sources = sources, .components = sources, .passes = 40};
    EXPECT_LT(mixture.leakage(separate_bins(mixture.x, options, workers_)), 0.01) << sources;
  }
}

TEST_P(Ica, TheNaturalGradientSeparatesEveryBinAndWhiteningAloneDoesNot) {
  const Mixture mixture(3, 3);
  IcaOptions options{.sources = 3, .components = 3, .rule = IcaRule::kNaturalGradient};
  EXPECT_GT(mixture.leakage(separate_bins(mixture.x, options, workers_)), 0.1);
  options.passes = 1000;
  EXPECT_LT(mixture.leakage(separate_bins(mixture.x, options, workers_)), 0.01);
}

TEST_P(Ica, ImagesHaveThePowerOfTheirDefinitionAndAlignmentAndRefinementKeepTheBinsSeparated) {
  const Mixture mixture(3, 4);
  const IcaOptions options{.sources = 3, .components = 3, .passes = 20};
  Demixing demixing = separate_bins(mixture.x, options, workers_);
  const RealBins powers = image_powers(mixture.x, demixing, workers_);
  for (int t = 0; t < Mixture::kFrames; t += 5) {
    const int bin = t % Mixture::kBins;
    const int k = t % 3;
    const Complex y = Mixture::dot(demixing.unmixing, k, mixture.x, t, bin);
    double plain = 0;
    for (int m = 0; m < 4; ++m) plain += std::norm(demixing.steering.get(bin, k, m) * y);
    EXPECT_NEAR(*powers.at(bin, t, k), plain, 1e-3 * plain + 1e-4);
  }
  reorder_rows(align_clustered(PowerRatios(powers, workers_), 200), demixing.unmixing);
  Start start{demixing.unmixing, std::vector<int>(demixing.bins()), {}};
  std::iota(start.bins.begin(), start.bins.end(), 0);
  EXPECT_LT(mixture.leakage(refine_bins(mixture.x, start, options, workers_)), 0.001);
}

TEST_P(Ica, TrueOutputsSeparateAnEchoThatIsLongAgainstTheFrame) {
  // Each source reaches the other microphone a sixteenth of a frame late. They take turns.
  constexpr int kSize = 512;
  constexpr int kLag = kSize / 16;
  constexpr float kGain = 0.7F;
  constexpr int kSamples = 40 * kSize;
  Audio audio(2, kSamples);
  for (int k = 0; k < 2; ++k) {
    const Signal noise = white_noise(kSamples, k + 1);
    for (int n = 0; n + kLag < kSamples; ++n) {
      const float sample = n / (4 * kSize) % 3 == k ? 0 : noise[n];
      audio.span()[k][n] += sample;
      audio.span()[1 - k][n + kLag] += kGain * sample;
    }
  }
  const Stft stft(kSize, 1, Window::kNone);
  const Spectrogram x = stft.analyse(audio.view(), workers_);
  ComplexBins identity(1, 2, 2);
  identity.set_zero();
  for (int k = 0; k < 2; ++k) identity.set(0, k, k, 1);
  const auto leakage_db = [&](int true_below) {
    const Start start{identity, std::vector<int>(x.bins()), {}, 0, x.bins(), true_below};
    const Demixing found =
        refine_bins(x, start, {.sources = 2, .components = 2, .passes = 10}, workers_);
    double sum = 0;
    for (int bin = 4; bin < x.bins() - 4; ++bin) {
      const Complex echo = std::polar(kGain, -2 * std::numbers::pi_v<float> * bin * kLag / kSize);
      const Complex own = found.unmixing.get(bin, 0, 0);
      const Complex other = found.unmixing.get(bin, 0, 1);
      sum += 10 * std::log10(std::norm(own * echo + other) / std::norm(own + other * echo));
    }
    return sum / (x.bins() - 8);
  };
  EXPECT_LT(leakage_db(0), -25);
  EXPECT_LT(leakage_db(x.bins()), leakage_db(0) - 6);
}

// The powers of sources that come in another order in every bin.
struct Shuffled {
  static constexpr int kBins = 131;
  static constexpr int kFrames = 157;

  explicit Shuffled(int sources) : powers(kBins, kFrames, sources), orders(kBins, kIdentity) {
    std::mt19937 random(sources);
    std::uniform_real_distribution<float> gain(0.5, 1.5);
    for (Permutation& order : orders) std::shuffle(order.begin(), order.begin() + sources, random);
    powers.set_zero();
    for (int k = 0; k < sources; ++k) {
      const Signal loudness = envelope(kFrames, k);
      for (int i = 0; i < kBins * kFrames; ++i) {
        *powers.at(i % kBins, i / kBins, orders[i % kBins][k]) = loudness[i / kBins] * gain(random);
      }
    }
  }

  // Quan and Bae's P: a source's share of the power, with zero mean and unit length.
  [[nodiscard]] Signal plain_ratio(int bin, int source) const {
    Signal ratio(kFrames);
    for (int t = 0; t < kFrames; ++t) {
      float total = 0;
      for (int k = 0; k < powers.columns(); ++k) total += *powers.at(bin, t, k);
      ratio[t] = *powers.at(bin, t, source) / total;
    }
    add(ratio, Signal(kFrames, -std::reduce(ratio.begin(), ratio.end()) / kFrames));
    scale(ratio, 1 / std::sqrt(energy(ratio)));
    return ratio;
  }

  // The bins in which `found` has the sources in the order that it has in bin 0.
  [[nodiscard]] int agreeing(const BinOrders& found) const {
    const auto source = [&](int bin, int k) {
      return std::ranges::find(orders[bin], found[bin][k]) - orders[bin].begin();
    };
    int count = 0;
    for (int bin = 0; bin < kBins; ++bin) {
      bool same = true;
      for (int k = 0; k < powers.columns(); ++k) same = same && source(bin, k) == source(0, k);
      count += same ? 1 : 0;
    }
    return count;
  }

  RealBins powers;
  BinOrders orders;
};

using Aligning = EveryTarget;
ON_EVERY_TARGET(Aligning);

TEST_P(Aligning, PowerRatiosHaveThePapersCovariance) {
  const Shuffled shuffled(3);
  const PowerRatios ratios(shuffled.powers, workers_);
  for (const int bin : {1, 16, Shuffled::kBins - 1}) {
    const Scores covariance = ratios.covariance(ratios[bin - 1], bin);
    for (int i = 0; i < 9; ++i) {
      const Signal below = shuffled.plain_ratio(bin - 1, i / 3);
      const Signal here = shuffled.plain_ratio(bin, i % 3);
      EXPECT_NEAR(covariance[i / 3][i % 3],
                  std::inner_product(below.begin(), below.end(), here.begin(), 0.0), 1e-4);
    }
  }
}

TEST_P(Aligning, BothMethodsUndoAnyShuffle) {
  for (const int sources : {2, 3, 5, 8}) {
    const Shuffled shuffled(sources);
    const PowerRatios ratios(shuffled.powers, workers_);
    EXPECT_EQ(shuffled.agreeing(align_adjacent(ratios)), Shuffled::kBins) << sources;
    EXPECT_EQ(shuffled.agreeing(align_clustered(ratios, 32)), Shuffled::kBins) << sources;
  }
}

TEST_P(Aligning, ANoisyBinBreaksTheChainButNotTheClusters) {
  constexpr int kNoisy = 60;
  Shuffled shuffled(5);
  const Signal noise = white_noise(5 * Shuffled::kFrames, 1);
  for (int i = 0; i < std::ssize(noise); ++i) {
    *shuffled.powers.at(kNoisy, i / 5, i % 5) = 1 + noise[i] * noise[i];
    *shuffled.powers.at(kNoisy + 1, i / 5, i % 5) = 1 + std::abs(noise[noise.size() - 1 - i]);
  }
  const PowerRatios ratios(shuffled.powers, workers_);
  EXPECT_LE(shuffled.agreeing(align_adjacent(ratios)), kNoisy + 2);
  EXPECT_GE(shuffled.agreeing(align_clustered(ratios, 32)), Shuffled::kBins - 2);
}

}  // namespace
}  // namespace bsssep::test
