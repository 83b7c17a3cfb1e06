// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <gst/gst.h>

namespace bsssep::gst {

inline constexpr int kReadWrite = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS;
inline constexpr auto kWhenStopped = static_cast<GParamFlags>(kReadWrite | GST_PARAM_MUTABLE_READY);
inline constexpr auto kAnyTime = static_cast<GParamFlags>(kReadWrite | GST_PARAM_MUTABLE_PLAYING);

}  // namespace bsssep::gst
