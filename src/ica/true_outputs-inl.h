// SPDX-License-Identifier: LGPL-2.1-or-later
// W x in the STFT is only close to what the filters W give: the window has moved on by the time an
// echo arrives. The difference is 20 dB down in a usual room, and ICA takes it for noise. But the
// Hann window is a sum over three neighbouring bins, and can be applied after W instead of before.
// What then wraps around the frame falls where the window is near zero. Compiled once per Highway
// target.
#if defined(BSSSEP_ICA_TRUE_OUTPUTS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef BSSSEP_ICA_TRUE_OUTPUTS_INL_H_
#undef BSSSEP_ICA_TRUE_OUTPUTS_INL_H_
#else
#define BSSSEP_ICA_TRUE_OUTPUTS_INL_H_
#endif

#include "ica/solver-inl.h"
#include "stft/stft.h"

HWY_BEFORE_NAMESPACE();
namespace bsssep::HWY_NAMESPACE {

inline constexpr int kTileBins = 64;

// Entry `entry` of the kLanes bins that lie kSide (1 or -1) beside those at `here`. `edge` is the
// first entry of the bin that comes in at the end. Both are from ComplexBins::at().
template <int kSide>
HWY_INLINE Complex load_beside(const float* here, const float* edge, int entry) {
  const hn::RebindToSigned<Tag> integers;
  const auto sources =
      hn::IndicesFromVec(kTag, hn::And(hn::Iota(integers, kSide), hn::Set(integers, kLanes - 1)));
  const auto at_edge = hn::Iota(kTag, 0) == all(kSide > 0 ? kLanes - 1 : 0);
  const auto part = [&](int offset) HWY_ATTR {
    return hn::IfThenElse(at_edge, all(edge[offset]),
                          hn::TableLookupLanes(load(here + offset), sources));
  };
  return {part(entry * ComplexBins::kStep), part(entry * ComplexBins::kStep + kBlockBins)};
}

// Calls take(entry, below, here, above) with each entry of the bins from `bin` on and of their
// neighbours. The first bin and the one before `end` are their own neighbours.
template <class Take>
HWY_INLINE void with_neighbours(const ComplexBins& bins, int bin, int end, Take take) {
  const float* here = bins.at(bin);
  const float* below = bins.at(std::max(bin - 1, 0));
  const float* above = bins.at(std::min(bin + kLanes, end - 1));
  const int entries = bins.rows() * bins.columns();
  for (int i = 0; i < entries; ++i) {
    take(i, load_beside<-1>(here, below, i), load_complex(here + i * ComplexBins::kStep),
         load_beside<1>(here, above, i));
  }
}

// load() for a mixture without a window, which gives it the Hann window.
HWY_INLINE void load_windowed(const Spectrogram& mixture, int bin, Matrix& frames) {
  Complex* to = frames[0];
  with_neighbours(mixture, bin, mixture.blocks() * kBlockBins,
                  [=](int i, Complex below, Complex here, Complex above) HWY_ATTR {
                    to[i] = mul_add(below + above, all(kHannOfNeighbour), here * all(kHannOfBin));
                  });
}

// Changes the whitened frames of a tile's groups so that w z is what the filters give.
class TrueOutputs {
 public:
  // `mixture` has no window.
  TrueOutputs(const Spectrogram& mixture, const IcaOptions& options)
      : mixture_(mixture),
        rough_(kTileBins, options.sources, mixture.columns()),
        smooth_(rough_),
        below_(options.sources, mixture.columns()),
        here_(below_),
        above_(below_),
        white_(2, options.components),
        three_rows_(options.sources, 3 * mixture.columns()),
        three_bins_(padded_frames(mixture), 3 * mixture.columns()),
        errors_(three_bins_.rows(), options.sources),
        dual_(options.sources, options.components) {}

  // The groups are those from bin `first` on. Their filters are first smoothed over the bins, which
  // fades out the lags near half a frame: the window hides those from ICA.
  void apply(int first, std::span<Group> groups) {
    constexpr float kSmoothing = 0.75F;  // each neighbour against the bin itself
    const int end = static_cast<int>(groups.size()) * kLanes;
    for (int offset = 0; offset < end; offset += kLanes)
      keep_rows(groups[offset / kLanes], offset, rough_);
    for (int offset = 0; offset < end; offset += kLanes) {
      Group& group = groups[offset / kLanes];
      load_rows(rough_, offset, end, group.whitened);
      for (int i = 0; i < here_.rows() * here_.columns(); ++i)
        here_[0][i] = mul_add(below_[0][i] + above_[0][i], all(kSmoothing), here_[0][i]);
      multiply(here_, group.whitened.colouring, group.w);
      normalise_rows(group.w);
      keep_rows(group, offset, smooth_);
    }
    for (int offset = 0; offset < end; offset += kLanes) {
      load_rows(smooth_, offset, end, groups[offset / kLanes].whitened);
      correct(first + offset, groups[offset / kLanes]);
    }
  }

 private:
  void keep_rows(const Group& group, int offset, ComplexBins& rows) {
    multiply(group.w, group.whitened.whitening, here_);
    store(here_, offset, rows);
  }

  // ICA leaves each bin's scale free. The neighbours get the one that brings them closest, which
  // makes the filters shortest.
  void load_rows(const ComplexBins& rows, int offset, int end, const Whitened& whitened) {
    // Closeness is that of the outputs, with this share of noise on each microphone.
    constexpr float kLoading = 5e-3F;
    with_neighbours(rows, offset, end,
                    [&](int i, Complex below, Complex here, Complex above) HWY_ATTR {
                      below_[0][i] = below;
                      here_[0][i] = here;
                      above_[0][i] = above;
                    });
    const int size = here_.columns();
    for (int k = 0; k < here_.rows(); ++k) {
      multiply_row(here_[k], whitened.colouring, white_[0]);
      for (Complex* row : {below_[k], above_[k]}) {
        multiply_row(row, whitened.colouring, white_[1]);
        Complex along = dot_conj(white_[0], white_[1], white_.columns());
        Real power = squared_length(white_[1], white_.columns());
        for (int m = 0; m < size; ++m) {
          const Real noise = whitened.powers[0][m] * all(kLoading);
          along = mul_add(mul_conj(here_[k][m], row[m]), noise, along);
          power = hn::MulAdd(norm(row[m]), noise, power);
        }
        const Complex gain = along * reciprocal(power + all(kTiny));
        for (int m = 0; m < size; ++m) row[m] = row[m] * gain;
      }
    }
  }

  void correct(int bin, Group& group) {
    const int microphones = here_.columns();
    for (int k = 0; k < here_.rows(); ++k) {
      for (int m = 0; m < microphones; ++m) {
        three_rows_[k][3 * m] = below_[k][m] * all(kHannOfNeighbour);
        three_rows_[k][3 * m + 1] = here_[k][m] * all(kHannOfBin);
        three_rows_[k][3 * m + 2] = above_[k][m] * all(kHannOfNeighbour);
      }
    }
    Complex* to = three_bins_[0];
    with_neighbours(mixture_, bin, mixture_.blocks() * kBlockBins,
                    [=](int i, Complex below, Complex here, Complex above) HWY_ATTR {
                      to[3 * i] = below;
                      to[3 * i + 1] = here;
                      to[3 * i + 2] = above;
                    });
    transform_frames(three_rows_, three_bins_, errors_);
    Matrix& z = group.whitened.frames;
    const int sources = here_.rows();
    const int components = z.columns();
    Real trust[kMaxSources];
    for (int k = 0; k < sources; ++k) {
      Complex* errors = errors_[0] + k;
      Real power = all(0);
      filter_frames(group.w[k], z, [&, errors](int t, Complex y) HWY_ATTR {
        errors[t * sources] = errors[t * sources] - y;
        power += norm(errors[t * sources]);
      });
      // An error as strong as the output comes from a hum, whose filters outlast the frame.
      const Real excess = power * all(1.F / mixture_.rows());
      trust[k] = reciprocal(hn::MulAdd(excess, excess, all(1)));
    }
    dual_.compute(group.w);
    for (int i = 0; i < components; ++i) {
      for (int k = 0; k < sources; ++k) white_[0][k] = conj(dual_[k][i]) * trust[k];
      Complex* column = z[0] + i;
      filter_frames(white_[0], errors_, [=](int t, Complex change) HWY_ATTR {
        column[t * components] = column[t * components] + change;
      });
    }
  }

  const Spectrogram& mixture_;
  ComplexBins rough_;  // the tile's W, as is the next
  ComplexBins smooth_;
  Matrix below_;  // W of one vector's bins and of their neighbours
  Matrix here_;
  Matrix above_;
  Matrix white_;       // two of those rows, as they act on z
  Matrix three_rows_;  // those, times the window's weights
  Matrix three_bins_;  // the mixture there
  Matrix errors_;      // frames x sources
  Dual dual_;
};

}  // namespace bsssep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
