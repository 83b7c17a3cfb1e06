// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <Eigen/Core>
#include <optional>

namespace bsssep {

struct PlugChange {
  int microphone;
  int block;
};

// The first block at which a microphone of an array goes dead or comes alive, given the power of
// each block (row) at each microphone (column). A gated microphone or a clean track also falls
// silent, but its level wanders against the others all along, so it does not count.
std::optional<PlugChange> find_plug_change(const Eigen::ArrayXXf& powers);

}  // namespace bsssep
