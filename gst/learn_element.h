// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <gst/gst.h>

namespace bsssep::gst {

// The type of the bsslearn element.
GType learn_element_type();

}  // namespace bsssep::gst
