// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <vector>

#include "nmf/source_model.h"

namespace bsssep {

inline constexpr int kMaxChannels = 32;
inline constexpr int kMaxSources = 8;
inline constexpr int kMinRate = 8000;
inline constexpr int kMaxRate = 192000;
inline constexpr int kMinFrameSize = 64;
inline constexpr int kMaxFrameSize = 262144;
inline constexpr double kMinLatencySeconds = 0.002;
inline constexpr double kMaxLatencySeconds = 120;

enum class Output { kMono, kImage };
enum class IcaRule { kAuxiliary, kNaturalGradient };
enum class Alignment { kClustered, kAdjacent, kNone };
enum class Refinement { kAuto, kNone, kNmfEm };

struct SourceSettings {
  std::shared_ptr<const SourceModel> model;  // none: it is learned from the mixture
  int second_pass = -1;                      // iterations of the second NMF-EM stage; -1 chooses
};

// Everything that is fixed for the life of a Separator.
struct Settings {
  int rate = 0;
  int channels = 0;              // of the interleaved input
  std::vector<int> microphones;  // input channels to use; empty is all
  int sources = 0;               // 0 counts them
  std::int64_t latency = 0;      // samples of input that may be held
  bool realtime = false;         // never wait for estimation; the output then depends on timing
  int reference = -1;            // input channel at which sources are heard; -1 is each one's best
  Output output = Output::kMono;
  int frame_size = 0;  // samples; 0 chooses
  IcaRule ica = IcaRule::kAuxiliary;
  Alignment alignment = Alignment::kClustered;
  int iterations = 0;                            // 0 runs until converged
  int threads = 0;                               // 0 chooses
  std::vector<std::array<double, 3>> positions;  // metres, one per microphone; may be empty
  Refinement refinement = Refinement::kAuto;
  int em_iterations = 0;  // 0 runs until converged
  int spatial_rank = 0;   // 0 chooses
  std::array<SourceSettings, kMaxSources> per_source;
};

// Settings that cannot work. The text is for users: it names the cause and the cure.
class SettingsError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

}  // namespace bsssep
