// SPDX-License-Identifier: LGPL-2.1-or-later
#include "ica/images.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ica/images.cpp"
#include <hwy/foreach_target.h>

#include "core/frames-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bsssep::HWY_NAMESPACE {

void measure_images(const Spectrogram& mixture, const Demixing& demixing, Tasks& blocks,
                    RealBins& powers) {
  const int frames = mixture.rows();
  Matrix x = frames_like(mixture);
  Matrix unmixing(demixing.sources(), demixing.microphones());
  Matrix steering(demixing.sources(), demixing.microphones());
  const int stride = demixing.sources() * RealBins::kStep;
  while (const auto block = blocks.next()) {
    for (int bin = *block * kBlockBins; bin < (*block + 1) * kBlockBins; bin += kLanes) {
      load(mixture, bin, x);
      load(demixing.unmixing, bin, unmixing);
      load(demixing.steering, bin, steering);
      for (int k = 0; k < demixing.sources(); ++k) {
        const Real gain = squared_length(steering[k], demixing.microphones());
        float* power = powers.at(bin, 0, k);
        filter_frames(unmixing[k], x, [=](int t, Complex y) HWY_ATTR {
          if (t < frames) store(norm(y) * gain, power + t * stride);
        });
      }
    }
  }
}

}  // namespace bsssep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bsssep {

HWY_EXPORT(measure_images);

RealBins image_powers(const Spectrogram& mixture, const Demixing& demixing,
                      const Workers& workers) {
  RealBins powers(mixture.bins(), mixture.rows(), demixing.sources());
  workers.share(mixture.blocks(), [&](Tasks& blocks) {
    HWY_DYNAMIC_DISPATCH(measure_images)(mixture, demixing, blocks, powers);
  });
  return powers;
}

}  // namespace bsssep
#endif
