// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <gst/gst.h>

#include <stdexcept>
#include <string>

namespace bsssep::gst {

// Input that cannot be separated. The text is for users: it names the cause and the cure.
class StreamError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Call in a catch block. Posts the exception as an error message, unless it only marks a cancelled
// solve, and gives the flow that it amounts to.
GstFlowReturn report_exception(GstElement* element) noexcept;

// Runs the body of a C callback, which no exception may leave.
template <typename Result, typename Body>
Result guarded(gpointer element, Result on_failure, Body body) noexcept {
  try {
    return body();
  } catch (...) {
    report_exception(GST_ELEMENT(element));
    return on_failure;
  }
}

// Posts a fatal flow that has no way back upstream, where it would normally be reported.
void report_flow(GstElement* element, GstFlowReturn flow);

void warn(GstElement* element, const std::string& text);

}  // namespace bsssep::gst
