// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <gst/gst.h>

#include "settings.h"

namespace bsssep::gst {

// The type of the src_%u pads, which hold each source's properties.
GType source_pad_type();

// Loads the pad's model, if it has one. Throws ModelFileError.
[[nodiscard]] SourceSettings source_settings(GstPad* pad);

}  // namespace bsssep::gst
