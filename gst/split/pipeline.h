// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <filesystem>
#include <functional>
#include <initializer_list>
#include <stdexcept>

#include "handles.h"

namespace bsssep::split {

class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("Interrupted.") {}
};

// From now on Ctrl-C, SIGTERM and SIGHUP make Pipeline::run() throw Interrupted.
void catch_interrupts();

// A pipeline built element by element, so that no text of the user's is ever parsed as one.
class Pipeline {
 public:
  Pipeline();
  ~Pipeline();

  // Elements belong to the pipeline.
  GstElement* add(const char* factory);
  // Adds the elements and links them in a row. Gives the last.
  GstElement* append(GstElement* from, std::initializer_list<const char*> factories);
  // Feeds the file's first audio stream to `to`.
  void decode(const std::filesystem::path& file, GstElement* to);

  // Goes to `state`, and passes messages on until one of type `last`. Throws on an error.
  void run(GstState state, GstMessageType last,
           const std::function<void(GstMessage*)>& on_message = nullptr);
  void stop();

 private:
  gst::Object<GstElement> pipeline_;
};

// Null takes any pad. Throws on failure.
void link(GstElement* from, GstElement* to, const char* from_pad = nullptr);

}  // namespace bsssep::split
