// SPDX-License-Identifier: LGPL-2.1-or-later

#include "source_pad.h"

#include <utility>

#include "handles.h"
#include "model_file.h"
#include "property_flags.h"

namespace bsssep::gst {
namespace {

struct GstBssSepPad {
  GstPad parent;
  // Guarded by the object lock.
  gchar* model;
  gint second_pass;
};

struct GstBssSepPadClass {
  GstPadClass parent;
};

enum PadProperty : guint { kModel = 1, kSecondPass };

G_DEFINE_TYPE(GstBssSepPad, gst_bss_sep_pad, GST_TYPE_PAD)

GstBssSepPad& self(gpointer pad) { return *static_cast<GstBssSepPad*>(pad); }

void set_property(GObject* pad, guint id, const GValue* value, GParamSpec* /*spec*/) {
  GST_OBJECT_LOCK(pad);
  if (id == kModel) g_free(std::exchange(self(pad).model, g_value_dup_string(value)));
  if (id == kSecondPass) self(pad).second_pass = g_value_get_int(value);
  GST_OBJECT_UNLOCK(pad);
}

void get_property(GObject* pad, guint id, GValue* value, GParamSpec* /*spec*/) {
  GST_OBJECT_LOCK(pad);
  if (id == kModel) g_value_set_string(value, self(pad).model);
  if (id == kSecondPass) g_value_set_int(value, self(pad).second_pass);
  GST_OBJECT_UNLOCK(pad);
}

void gst_bss_sep_pad_class_init(GstBssSepPadClass* type) {
  GObjectClass* object_class = G_OBJECT_CLASS(type);
  object_class->set_property = set_property;
  object_class->get_property = get_property;
  object_class->finalize = [](GObject* pad) {
    g_free(self(pad).model);
    G_OBJECT_CLASS(gst_bss_sep_pad_parent_class)->finalize(pad);
  };
  g_object_class_install_property(
      object_class, kModel,
      g_param_spec_string("model", "Model",
                          "A file from bsslearn. This pad then carries that source", nullptr,
                          kWhenStopped));
  g_object_class_install_property(
      object_class, kSecondPass,
      g_param_spec_int("second-pass", "Second pass",
                       "Iterations of a second NMF-EM stage for this source. 0 is none; -1 chooses",
                       -1, G_MAXINT, SourceSettings().second_pass, kWhenStopped));
}

void gst_bss_sep_pad_init(GstBssSepPad* pad) { pad->second_pass = SourceSettings().second_pass; }

}  // namespace

GType source_pad_type() { return gst_bss_sep_pad_get_type(); }

SourceSettings source_settings(GstPad* pad) {
  SourceSettings settings;
  gchar* path = nullptr;
  g_object_get(pad, "model", &path, "second-pass", &settings.second_pass, nullptr);
  const String owned(path);
  if (path != nullptr && *path != '\0') {
    settings.model = std::make_shared<SourceModel>(load_model(path));
  }
  return settings;
}

}  // namespace bsssep::gst
