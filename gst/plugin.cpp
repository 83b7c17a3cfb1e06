// SPDX-License-Identifier: LGPL-2.1-or-later

#include <gst/gst.h>

#include "element.h"
#include "learn_element.h"
#include "licence.h"

namespace {

gboolean register_elements(GstPlugin* plugin) {
  return gst_element_register(plugin, "bsssep", GST_RANK_NONE, bsssep::gst::element_type()) &&
         gst_element_register(plugin, "bsslearn", GST_RANK_NONE, bsssep::gst::learn_element_type());
}

}  // namespace

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, bsssep, "Blind source separation of audio",
                  register_elements, VERSION, PLUGIN_LICENCE, PACKAGE, "Unknown package origin")
