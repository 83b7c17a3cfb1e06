// SPDX-License-Identifier: LGPL-2.1-or-later

#include "talk_log.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <iomanip>

#include "handles.h"

namespace bsssep::split {
namespace {

std::string minutes_and_seconds(GstClockTime time) {
  const auto seconds = static_cast<guint>((time + GST_SECOND / 2) / GST_SECOND);
  return gst::String(g_strdup_printf("%u:%02u", seconds / 60, seconds % 60)).get();
}

// A round step that gives a time axis at most about ten marks.
GstClockTime axis_step(GstClockTime length) {
  for (const GstClockTime seconds : {1, 2, 5, 10, 30, 60, 120, 300, 600, 1800}) {
    if (length <= 10 * seconds * GST_SECOND) return seconds * GST_SECOND;
  }
  return 3600 * GST_SECOND;
}

std::string svg_label(const std::string& file) {
  const gst::String name(g_filename_display_basename(file.c_str()));
  return gst::String(g_markup_escape_text(name.get(), -1)).get();
}

}  // namespace

bool TalkLog::add(GstMessage* message) {
  if (!gst_message_has_name(message, "bsssep-level")) return false;
  const GstStructure* fields = gst_message_get_structure(message);
  int source = 0;
  GstClockTime start = 0;
  GstClockTime duration = 0;
  gboolean active = FALSE;
  gst_structure_get(fields, "source", G_TYPE_INT, &source, "running-time", G_TYPE_UINT64, &start,
                    "duration", G_TYPE_UINT64, &duration, "active", G_TYPE_BOOLEAN, &active,
                    nullptr);
  Talker& talker = talkers_[source];
  if (!GST_CLOCK_TIME_IS_VALID(start)) return true;  // outside the segment
  end_ = std::max(end_, start + duration);
  if (!active) return true;

  talker.talked += duration;
  if (talker.turns.empty() || talker.turns.back().end != start)
    talker.turns.push_back({start, start});
  talker.turns.back().end += duration;
  double azimuth = 0;
  int channel = 0;
  if (gst_structure_get_double(fields, "azimuth", &azimuth)) {
    talker.direction = std::to_string(std::lround(azimuth) % 360) + " degrees";
  } else if (gst_structure_get_int(fields, "channel", &channel)) {
    talker.direction = "channel " + std::to_string(channel);
  }
  return true;
}

void TalkLog::write_table(std::ostream& out, const std::vector<std::string>& files) const {
  GstClockTime total = 0;
  for (const auto& [source, talker] : talkers_) total += talker.talked;
  // The file comes last, as the width of a name in an arbitrary script is anyone's guess.
  out << "source  talking  share  direction    file\n";
  for (const auto& [source, talker] : talkers_) {
    const guint64 percent = total > 0 ? gst_util_uint64_scale_round(talker.talked, 100, total) : 0;
    out << std::right << std::setw(6) << source << std::setw(9)
        << minutes_and_seconds(talker.talked) << std::setw(6) << percent << "%  " << std::left
        << std::setw(13) << talker.direction << files.at(source) << '\n';
  }
}

void TalkLog::write_svg(std::ostream& out, const std::vector<std::string>& files) const {
  constexpr int kMargin = 20;
  constexpr int kWidth = 960;
  constexpr int kRow = 48;
  // Okabe and Ito's palette, which the colour-blind can tell apart.
  constexpr std::array kColours = {"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                   "#56b4e9", "#d55e00", "#f0e442", "#000000"};
  const auto x = [&](GstClockTime time) {
    return kMargin + kWidth * static_cast<double>(time) / static_cast<double>(end_ + 1);
  };
  const int axis = kRow * static_cast<int>(talkers_.size()) + kMargin;

  out << "<svg xmlns='http://www.w3.org/2000/svg' width='" << kWidth + 2 * kMargin << "' height='"
      << axis + kMargin << "' font-family='sans-serif' font-size='13'>\n"
      << "<title>Who spoke when</title>\n<rect width='100%' height='100%' fill='white'/>\n";
  for (GstClockTime time = 0; time <= end_; time += axis_step(end_)) {
    out << "<path d='M" << x(time) << " 0V" << axis - 14 << "' stroke='#ddd'/><text x='" << x(time)
        << "' y='" << axis << "' text-anchor='middle'>" << minutes_and_seconds(time) << "</text>\n";
  }
  int top = 0;
  for (const auto& [source, talker] : talkers_) {
    out << "<text x='" << kMargin << "' y='" << top + 18 << "'>" << svg_label(files.at(source))
        << "</text>\n<g fill='" << kColours.at(source) << "'>\n";
    for (const Turn& turn : talker.turns) {
      out << "<rect x='" << x(turn.start) << "' y='" << top + 24 << "' width='"
          << x(turn.end) - x(turn.start) << "' height='20'/>\n";
    }
    out << "</g>\n";
    top += kRow;
  }
  out << "</svg>\n";
}

}  // namespace bsssep::split
