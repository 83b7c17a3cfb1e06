// SPDX-License-Identifier: LGPL-2.1-or-later
#include "scaling/minimal_distortion.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "scaling/minimal_distortion.cpp"
#include <hwy/foreach_target.h>

#include "core/matrix-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bsssep::HWY_NAMESPACE {

void scale_output(const Demixing& demixing, const ImageRequest& request, ComplexBins& response) {
  const auto [source, microphone, residual] = request;
  Matrix unmixing(demixing.sources(), demixing.microphones());
  Matrix gains(1, demixing.sources());
  Matrix row(1, demixing.microphones());
  for (int bin = 0; bin < response.blocks() * kBlockBins; bin += kLanes) {
    load(demixing.unmixing, bin, unmixing);
    for (int k = 0; k < demixing.sources(); ++k) {
      gains[0][k] = load_complex(demixing.steering.at(bin, k, microphone)) *
                    all((k == source || source == ImageRequest::kAllSources ? 1 : 0) - residual);
    }
    multiply(gains, unmixing, row);
    row[0][microphone].re += all(residual);
    store(row, bin, response);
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

// c += extra a_k (w_k c), for each component c.
void amplify_components(int source, float extra, Demixing& demixing) {
  ComplexBins& components = demixing.covariance.components;
  for (int bin = 0; bin < components.blocks() * kBlockBins; bin += kLanes) {
    for (int i = 0; i < components.rows(); ++i) {
      Complex output = complex_zero();
      for (int m = 0; m < components.columns(); ++m) {
        output = mul_add(load_complex(demixing.unmixing.at(bin, source, m)),
                         load_complex(components.at(bin, i, m)), output);
      }
      for (int m = 0; m < components.columns(); ++m) {
        float* entry = components.at(bin, i, m);
        store(mul_add(load_complex(demixing.steering.at(bin, source, m)), output * all(extra),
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

HWY_EXPORT(scale_output);
HWY_EXPORT(scale_steering);
HWY_EXPORT(amplify_components);

void amplify_in_covariance(int source, float gain, Demixing& demixing) {
  HWY_DYNAMIC_DISPATCH(amplify_components)(source, std::sqrt(gain) - 1, demixing);
}

void drop_steady_part(int source, bool sways, double bin_hz, Demixing& demixing) {
  HWY_DYNAMIC_DISPATCH(scale_steering)(source, sways, bin_hz, demixing);
}

ComplexBins image_response(const Demixing& demixing, const ImageRequest& request) {
  ComplexBins response(demixing.bins(), 1, demixing.microphones());
  HWY_DYNAMIC_DISPATCH(scale_output)(demixing, request, response);
  return response;
}

}  // namespace bsssep
#endif
