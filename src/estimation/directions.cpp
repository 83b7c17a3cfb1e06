// SPDX-License-Identifier: LGPL-2.1-or-later
#include "estimation/directions.h"

#include "core/phase.h"

namespace bsssep {

Eigen::ArrayXXf compare_directions(const Demixing& demixing, double bin_hz) {
  constexpr double kLowestHz = 1000;
  constexpr double kBandHz = 500;
  constexpr int kBands = 4;
  const int microphones = demixing.microphones();
  Eigen::MatrixXcf paths = Eigen::MatrixXcf::Zero(kBands * microphones, demixing.sources());
  for (int bin = static_cast<int>(kLowestHz / bin_hz) + 1; bin < demixing.bins(); ++bin) {
    const auto band = static_cast<int>((bin * bin_hz - kLowestHz) / kBandHz);
    if (band >= kBands) break;
    for (int k = 0; k < demixing.sources(); ++k) {
      for (int m = 0; m < microphones; ++m) {
        paths(band * microphones + m, k) +=
            phase_of(demixing.steering.get(bin, k, m) *
                     std::conj(demixing.steering.get(bin, k, (m + 1) % microphones)));
      }
    }
  }
  for (auto path : paths.colwise()) path.normalize();
  return paths.adjoint().lazyProduct(paths).real();
}

}  // namespace bsssep
