// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <gst/gst.h>

#include <map>
#include <ostream>
#include <string>
#include <vector>

namespace bsssep::split {

// Who spoke when and from where, gathered from the element's level messages.
class TalkLog {
 public:
  // Returns false for any other message.
  bool add(GstMessage* message);

  // Spare outputs have no messages.
  [[nodiscard]] bool has(int source) const { return talkers_.contains(source); }
  // The end of the audio seen so far.
  [[nodiscard]] GstClockTime end() const { return end_; }

  // Both take the file of each output.
  void write_table(std::ostream& out, const std::vector<std::string>& files) const;
  void write_svg(std::ostream& out, const std::vector<std::string>& files) const;

 private:
  struct Turn {
    GstClockTime start;
    GstClockTime end;
  };
  struct Talker {
    std::vector<Turn> turns;
    GstClockTime talked = 0;
    std::string direction = "unknown";
  };

  std::map<int, Talker> talkers_;
  GstClockTime end_ = 0;
};

}  // namespace bsssep::split
