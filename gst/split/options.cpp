// SPDX-License-Identifier: LGPL-2.1-or-later

#include "options.h"

#include <cstdlib>

#include "handles.h"

namespace bsssep::split {
namespace {

using Strings = gst::Handle<gchar*, g_strfreev>;

template <typename T>
std::vector<T> collect(const Strings& strings) {
  if (!strings) return {};
  return {strings.get(), strings.get() + g_strv_length(strings.get())};
}

}  // namespace

Options parse_options(int argc, char** argv) {
  gint sources = 0;
  gchar* folder = nullptr;
  gchar* chart = nullptr;
  gchar** settings = nullptr;
  gchar** inputs = nullptr;
  gboolean force = FALSE;
  gboolean version = FALSE;
  // Text is taken as file names are, byte for byte, whatever the locale.
  const GOptionEntry entries[] = {
      {"sources", 'n', 0, G_OPTION_ARG_INT, &sources, "How many to separate (default: find out)",
       "N"},
      {"output-dir", 'o', 0, G_OPTION_ARG_FILENAME, &folder, "Where to write (default: here)",
       "DIR"},
      {"set", 's', 0, G_OPTION_ARG_FILENAME_ARRAY, &settings,
       "Set a property of bsssep; may be repeated", "NAME=VALUE"},
      {"svg", 0, 0, G_OPTION_ARG_FILENAME, &chart, "Draw who spoke when", "FILE"},
      {"force", 'f', 0, G_OPTION_ARG_NONE, &force, "Overwrite existing files", nullptr},
      {"version", 0, 0, G_OPTION_ARG_NONE, &version, "Show the version", nullptr},
      {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &inputs, nullptr, "FILE..."},
      {}};
  const gst::Handle<GOptionContext, g_option_context_free> context(g_option_context_new(nullptr));
  g_option_context_set_summary(context.get(),
                               "Separates a recording into one WAV file per talker. Give one file "
                               "with a channel\nfor each microphone, or one file for each.");
  g_option_context_set_description(context.get(),
                                   "Example: bsssep-split meeting.flac -n 3 -o out/\n"
                                   "gst-inspect-1.0 bsssep lists the properties.");
  g_option_context_add_main_entries(context.get(), entries, nullptr);
  GError* failure = nullptr;
  g_option_context_parse(context.get(), &argc, &argv, &failure);

  const gst::Error error(failure);
  Options options{.inputs = collect<std::filesystem::path>(Strings(inputs)),
                  .folder = folder != nullptr ? gst::String(folder).get() : "",
                  .chart = chart != nullptr ? gst::String(chart).get() : "",
                  .settings = collect<std::string>(Strings(settings)),
                  .force = force != FALSE};
  if (error) throw UsageError(error->message);
  if (version) {
    g_print("bsssep-split %s\n", VERSION);
    std::exit(EXIT_SUCCESS);
  }
  if (options.inputs.empty()) throw UsageError("No file was given.");
  if (sources != 0) options.settings.push_back("sources=" + std::to_string(sources));
  return options;
}

}  // namespace bsssep::split
