// SPDX-License-Identifier: LGPL-2.1-or-later

// Separates two talkers from raw stereo (32-bit float, 16 kHz) on standard input into talker-0.f32
// and talker-1.f32, and prints who speaks when. Give --file if the input is a recording.

#include <gst/app/app.h>
#include <stdio.h>
#include <stdlib.h>

enum { kTalkers = 2, kRate = 16000, kBufferFrames = kRate / 100 };

static const char kPipeline[] =
    "appsrc name=in format=time block=true "
    "  caps=audio/x-raw,format=F32LE,layout=interleaved,rate=16000,channels=2 "
    "! bsssep name=s sources=2 post-messages=true interval=500000000 "
    "s.src_0 ! queue ! appsink name=talker-0 sync=false "
    "s.src_1 ! queue ! appsink name=talker-1 sync=false";

// Runs on the sink's own thread.
static GstFlowReturn save_sample(GstAppSink* sink, gpointer file) {
  g_autoptr(GstSample) sample = gst_app_sink_pull_sample(sink);
  GstBuffer* buffer = gst_sample_get_buffer(sample);
  GstMapInfo map;
  gst_buffer_map(buffer, &map, GST_MAP_READ);
  const gboolean saved = fwrite(map.data, 1, map.size, file) == map.size;
  gst_buffer_unmap(buffer, &map);
  return saved ? GST_FLOW_OK : GST_FLOW_ERROR;
}

// Runs on the thread that posts the message.
static GstBusSyncReply on_message(GstBus* bus, GstMessage* message, gpointer data) {
  (void)bus, (void)data;
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
    GError* error = NULL;
    gst_message_parse_error(message, &error, NULL);
    g_printerr("%s\n", error->message);
    _Exit(1);
  }
  if (gst_message_has_name(message, "bsssep-level")) {
    int source = 0;
    gboolean active = FALSE;
    guint64 time = 0;
    gst_structure_get(gst_message_get_structure(message), "source", G_TYPE_INT, &source, "active",
                      G_TYPE_BOOLEAN, &active, "timestamp", G_TYPE_UINT64, &time, NULL);
    if (active) g_print("%.1f s: talker %d\n", (double)time / GST_SECOND, source);
  }
  return GST_MESSAGE_TYPE(message) == GST_MESSAGE_EOS ? GST_BUS_PASS : GST_BUS_DROP;
}

int main(int argc, char** argv) {
  gst_init(&argc, &argv);
  g_autoptr(GError) error = NULL;
  g_autoptr(GstElement) pipeline = gst_parse_launch(kPipeline, &error);
  if (error != NULL) {
    g_printerr("%s\n", error->message);
    return 1;
  }
  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
  gst_bus_set_sync_handler(bus, on_message, NULL, NULL);
  g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(pipeline), "in");
  g_object_set(source, "is-live", g_strcmp0(argv[1], "--file") != 0, NULL);

  FILE* files[kTalkers];
  for (int k = 0; k < kTalkers; ++k) {
    g_autofree char* name = g_strdup_printf("talker-%d", k);
    g_autofree char* path = g_strconcat(name, ".f32", NULL);
    files[k] = fopen(path, "wb");
    if (files[k] == NULL) {
      perror(path);
      return 1;
    }
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), name);
    GstAppSinkCallbacks callbacks = {.new_sample = save_sample};
    gst_app_sink_set_callbacks(GST_APP_SINK(sink), &callbacks, files[k], NULL);
  }

  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  float frames[kBufferFrames][2];
  guint64 position = 0;
  for (size_t count; (count = fread(frames, sizeof frames[0], kBufferFrames, stdin)) > 0;) {
    GstBuffer* buffer = gst_buffer_new_memdup(frames, count * sizeof frames[0]);
    GST_BUFFER_PTS(buffer) = gst_util_uint64_scale(position, GST_SECOND, kRate);
    gst_app_src_push_buffer(GST_APP_SRC(source), buffer);
    position += count;
  }
  gst_app_src_end_of_stream(GST_APP_SRC(source));
  gst_message_unref(gst_bus_timed_pop_filtered(bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS));
  gst_element_set_state(pipeline, GST_STATE_NULL);

  int status = 0;
  for (int k = 0; k < kTalkers; ++k) status |= fclose(files[k]) != 0;
  return status;
}
