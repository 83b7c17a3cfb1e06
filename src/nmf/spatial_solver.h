// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <optional>
#include <vector>

#include "nmf/direction_clusters.h"
#include "nmf/wiener_filter.h"
#include "nmf/window_solver.h"
#include "settings.h"
#include "stft/stft.h"

namespace bsssep {

// Separates what no linear filter can: sources that have models, and more sources than microphones.
// A window's channels are the microphones, and so are an image's.
//
// Sources with a model are separated first, from each other and from the rest taken as one source.
// If that rest is several sources, they are then told apart by direction.
class SpatialSolver : public WindowSolver {
 public:
  // `settings` are complete.
  explicit SpatialSolver(const Settings& settings);

  [[nodiscard]] Shape shape() const override;
  void solve(AudioView window, std::int64_t fresh, const Reports* given, AudioSpan out,
             const Workers& workers) override;
  void bypass(AudioView window, AudioSpan out) const override;
  [[nodiscard]] std::shared_ptr<const Reports> reports() const override {
    return std::make_shared<Reports>(reports_);
  }
  void reset() override;

 private:
  struct Stage;

  void separate_modelled(AudioView window, AudioSpan rest, AudioSpan out, const Workers& workers);
  void separate_blindly(AudioView window, float fresh, AudioSpan out, const Workers& workers);
  void render(const Stage& stage, const WienerFilter& filter, const Workers& workers);
  void report(const Stage& stage, const WienerFilter& filter);
  void add_image(const Stage& stage, const WienerFilter& filter, int index,
                 const Workers& workers) const;
  [[nodiscard]] int rank() const;
  [[nodiscard]] Band fitted_band(const Stage& stage) const;
  [[nodiscard]] double bin_hertz(const Stft& stft) const {
    return static_cast<double>(settings_.rate) / stft.frame_size();
  }
  [[nodiscard]] Reports blank_reports() const;

  Settings settings_;
  int microphones_;
  int sources_;
  int images_;
  std::vector<int> modelled_;  // source numbers
  std::vector<int> unmodelled_;
  Stft model_stft_;
  Stft blind_stft_;
  std::vector<RealBins> patterns_;  // of the modelled sources, on model_stft_'s bins
  std::optional<DirectionClusters> clusters_;
  Reports reports_;
};

}  // namespace bsssep
