// SPDX-License-Identifier: LGPL-2.1-or-later

// Runs a pipeline, and pushes standard input into its appsrc named "in", so many bytes at a time.

#include <gst/app/gstappsrc.h>
#include <stdio.h>
#include <stdlib.h>

// Ends the process, because a push that waits for room would never notice an error.
static GstBusSyncReply exit_on_error(GstBus* bus, GstMessage* message, gpointer data) {
  (void)bus, (void)data;
  if (GST_MESSAGE_TYPE(message) != GST_MESSAGE_ERROR) return GST_BUS_PASS;
  gst_printerrln("%" GST_PTR_FORMAT, (void*)message);
  _Exit(1);
}

int main(int argc, char** argv) {
  gst_init(NULL, NULL);
  GstElement* pipeline = argc > 2 ? gst_parse_launchv((const char**)argv + 2, NULL) : NULL;
  if (pipeline == NULL) {
    g_printerr("usage: appsrc-feed BYTES PIPELINE...\n");
    return 2;
  }
  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
  g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(pipeline), "in");
  gst_bus_set_sync_handler(bus, exit_on_error, NULL, NULL);
  gst_element_set_state(pipeline, GST_STATE_PLAYING);

  const size_t capacity = strtoul(argv[1], NULL, 10);
  while (!feof(stdin) && !ferror(stdin)) {
    void* data = g_malloc(capacity);
    const size_t size = fread(data, 1, capacity, stdin);
    gst_app_src_push_buffer(GST_APP_SRC(source),
                            gst_buffer_new_wrapped_full(0, data, capacity, 0, size, data, g_free));
  }
  gst_app_src_end_of_stream(GST_APP_SRC(source));
  gst_message_unref(gst_bus_timed_pop_filtered(bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS));
  gst_element_set_state(pipeline, GST_STATE_NULL);
  gst_object_unref(pipeline);
  return ferror(stdin) ? 1 : 0;
}
