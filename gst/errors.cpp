// SPDX-License-Identifier: LGPL-2.1-or-later

#include "errors.h"

#include <new>

#include "core/cancelled.h"
#include "model_file.h"
#include "settings.h"

namespace bsssep::gst {

GstFlowReturn report_exception(GstElement* element) noexcept {
  try {
    throw;
  } catch (const Cancelled&) {
    return GST_FLOW_FLUSHING;
  } catch (const SettingsError& error) {
    GST_ELEMENT_ERROR(element, LIBRARY, SETTINGS, ("%s", error.what()), (nullptr));
  } catch (const StreamError& error) {
    GST_ELEMENT_ERROR(element, STREAM, FORMAT, ("%s", error.what()), (nullptr));
  } catch (const ModelFileError& error) {
    if (error.access == ModelFileError::Access::kRead) {
      GST_ELEMENT_ERROR(element, RESOURCE, OPEN_READ, ("%s", error.what()), (nullptr));
    } else {
      GST_ELEMENT_ERROR(element, RESOURCE, WRITE, ("%s", error.what()), (nullptr));
    }
  } catch (const std::bad_alloc&) {
    GST_ELEMENT_ERROR(element, RESOURCE, NO_SPACE_LEFT,
                      ("Out of memory. Lower latency, or use fewer microphones."), (nullptr));
  } catch (const std::exception& error) {
    GST_ELEMENT_ERROR(element, LIBRARY, FAILED, ("%s", error.what()), (nullptr));
  }
  return GST_FLOW_ERROR;
}

void report_flow(GstElement* element, GstFlowReturn flow) {
  if (flow == GST_FLOW_NOT_LINKED || flow < GST_FLOW_EOS) GST_ELEMENT_FLOW_ERROR(element, flow);
}

void warn(GstElement* element, const std::string& text) {
  GST_ELEMENT_WARNING(element, LIBRARY, SETTINGS, ("%s", text.c_str()), (nullptr));
}

}  // namespace bsssep::gst
