// SPDX-License-Identifier: LGPL-2.1-or-later

#include <gst/gst.h>

#include "element.h"
#include "learn_element.h"

namespace {

gboolean register_elements(GstPlugin* plugin) {
  return gst_element_register(plugin, "bsssep", GST_RANK_NONE, bsssep::gst::element_type()) &&
         gst_element_register(plugin, "bsslearn", GST_RANK_NONE, bsssep::gst::learn_element_type());
}

}  // namespace

// The source is LGPL, but a binary that links FFTW is GPL.
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, bsssep, "Blind source separation of audio",
                  register_elements, VERSION, "GPL", PACKAGE, "Unknown package origin")
