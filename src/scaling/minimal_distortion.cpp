// SPDX-License-Identifier: LGPL-2.1-or-later
#include "scaling/minimal_distortion.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "scaling/minimal_distortion.cpp"
#include <hwy/foreach_target.h>

#include "core/matrix-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bsssep::HWY_NAMESPACE {

void scale_outputs(const Demixing& demixing, std::span<const ImageRequest> requests,
                   ComplexBins& responses) {
  Matrix unmixing(demixing.sources(), demixing.microphones());
  Matrix steering(demixing.sources(), demixing.microphones());
  Matrix gains(1, demixing.sources());
  Matrix rows(responses.rows(), demixing.microphones());
  for (int bin = 0; bin < responses.blocks() * kBlockBins; bin += kLanes) {
    load(demixing.unmixing, bin, unmixing);
    load(demixing.steering, bin, steering);
    for (int row = 0; row < rows.rows(); ++row) {
      const auto [source, microphone, residual] = requests[row];
      for (int k = 0; k < demixing.sources(); ++k) {
        gains[0][k] = steering[k][microphone] *
                      all((k == source || source == ImageRequest::kAllSources ? 1 : 0) - residual);
      }
      multiply_row(gains[0], unmixing, rows[row]);
      rows[row][microphone].re += all(residual);
    }
    store(rows, bin, responses);
  }
}

void scale_steering(int source, bool sways, double bin_hz, Demixing& demixing) {
  constexpr int kReach = 2;  // bins over which cutting the filters to length smears a notch
  const int bins = demixing.steering.blocks() * kBlockBins;
  Floats shares(bins + 2 * kReach, 0.F);
  for (int bin = 0; bin < bins; bin += kLanes)
    store(load(demixing.steady_share.at(bin, 0, source)), &shares[bin + kReach]);
  // A DC offset falls into two bins, which go with their neighbours unless those reach into speech.
  constexpr double kLowestVoiceHz = 130;
  if ((2 + kReach) * bin_hz < kLowestVoiceHz) shares[kReach] = shares[kReach + 1] = 1;
  for (int bin = 0; bin < bins; bin += kLanes) {
    Real nearby = all(0);
    for (int d = 0; d <= 2 * kReach; ++d) nearby = hn::Max(nearby, load(&shares[bin + d]));
    // A small share is more likely the source's own echo than noise, and squaring spares it. With
    // sway it is the others' leak, of which the pauses show only a part. Only a tone, whose share
    // is above 0.8, takes its neighbours with it.
    const Real share = load(&shares[bin + kReach]);
    const Real dropped =
        hn::Max(share * (sways ? all(1.5F) : share), (nearby - all(0.6F)) * all(5));
    const Real gain = hn::Max(all(1) - dropped, all(0));
    for (int m = 0; m < demixing.microphones(); ++m) {
      float* entry = demixing.steering.at(bin, source, m);
      store(load_complex(entry) * gain, entry);
    }
  }
}

void add_outer_product(int source, float gain, Demixing& demixing) {
  for (int bin = 0; bin < demixing.steering.blocks() * kBlockBins; bin += kLanes) {
    for (int m = 0; m < demixing.microphones(); ++m) {
      const Complex left = load_complex(demixing.steering.at(bin, source, m)) * all(gain);
      for (int n = 0; n < demixing.microphones(); ++n) {
        float* entry = demixing.covariance.at(bin, m, n);
        store(mul_conj_add(left, load_complex(demixing.steering.at(bin, source, n)),
                           load_complex(entry)),
              entry);
      }
    }
  }
}

}  // namespace bsssep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bsssep {

HWY_EXPORT(scale_outputs);
HWY_EXPORT(scale_steering);
HWY_EXPORT(add_outer_product);

void add_to_covariance(int source, float gain, Demixing& demixing) {
  HWY_DYNAMIC_DISPATCH(add_outer_product)(source, gain, demixing);
}

void drop_steady_part(int source, bool sways, double bin_hz, Demixing& demixing) {
  HWY_DYNAMIC_DISPATCH(scale_steering)(source, sways, bin_hz, demixing);
}

ComplexBins image_responses(const Demixing& demixing, std::span<const ImageRequest> requests) {
  ComplexBins responses(demixing.bins(), static_cast<int>(requests.size()), demixing.microphones());
  HWY_DYNAMIC_DISPATCH(scale_outputs)(demixing, requests, responses);
  return responses;
}

}  // namespace bsssep
#endif
