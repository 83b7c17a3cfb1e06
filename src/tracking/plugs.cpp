// SPDX-License-Identifier: LGPL-2.1-or-later
#include "tracking/plugs.h"

#include <algorithm>
#include <vector>

namespace bsssep {
namespace {

constexpr float kDeadDb = -50;       // below the loudest microphone
constexpr float kDropDb = 25;        // a dead microphone's level below its own when alive
constexpr float kSteadyDb = 9;       // how far an array's microphone strays from its usual level
constexpr float kLoudShare = 0.03F;  // of the mean power: quieter blocks tell nothing
constexpr int kLeastBlocks = 2;

// The index of the one step in `levels`, which are in dB, between dead and steadily alive.
std::optional<int> find_step(const Eigen::ArrayXf& levels) {
  const int count = static_cast<int>(levels.size());
  if (levels.minCoeff() > kDeadDb) return std::nullopt;
  const Eigen::ArrayX<bool> dead = levels < std::min(levels.maxCoeff() - kDropDb, kDeadDb + 10);
  const int step = static_cast<int>(std::find(dead.begin(), dead.end(), !dead[0]) - dead.begin());
  if (step < kLeastBlocks || count - step < kLeastBlocks) return std::nullopt;
  // The state after the step lasts at least a second, or to the end.
  const int end =
      static_cast<int>(std::find(dead.begin() + step, dead.end(), dead[0]) - dead.begin());
  if (end < std::min(count, step + 8)) return std::nullopt;
  const Eigen::ArrayXf alive = dead[0] ? levels.segment(step, end - step) : levels.head(step);
  if (10 * ((alive - alive.mean()).abs() > kSteadyDb).count() > alive.size() + 10)
    return std::nullopt;
  return step;
}

}  // namespace

std::optional<PlugChange> find_plug_change(const Eigen::ArrayXXf& powers) {
  const Eigen::ArrayXf loudest = powers.rowwise().maxCoeff();
  const float least = kLoudShare * loudest.sum() / static_cast<float>(loudest.size() + 1);
  std::vector<int> loud;
  for (int block = 0; block < loudest.size(); ++block) {
    if (loudest[block] > least) loud.push_back(block);
  }
  std::optional<PlugChange> first;
  for (int m = 0; m < powers.cols() && !loud.empty(); ++m) {
    const std::optional<int> step =
        find_step(10 * (powers(loud, m) / loudest(loud) + 1e-12F).log10());
    if (step && (!first || loud[*step] < first->block)) first = {m, loud[*step]};
  }
  return first;
}

}  // namespace bsssep
