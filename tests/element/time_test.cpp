// SPDX-License-Identifier: LGPL-2.1-or-later

// Timestamps, events and messages.

#include <gst/audio/audio.h>

#include <cmath>
#include <set>

#include "element/rig.h"
#include "support/measure.h"
#include "support/speech.h"

namespace bsssep::test {
namespace {

using Time = Configured;
FOR_EACH_CONFIGURATION(Time);

void expect_continuous(const Tap& tap, GstClockTime start, std::int64_t frames) {
  GstClockTime time = start;
  for (const gst::Buffer& buffer : tap.buffers) {
    ASSERT_EQ(buffer->pts, time);
    ASSERT_EQ(GST_BUFFER_IS_DISCONT(buffer.get()), time == start);
    time += time_of(gst_buffer_get_size(buffer.get()) / tap.frame_bytes);
    ASSERT_EQ(buffer->pts + buffer->duration, time);
  }
  EXPECT_EQ(tap.frames(), frames);
}

TEST_P(Time, EachSampleLeavesInItsOwnPlace) {
  Rig rig(properties("output=image"), sources());
  rig[0].frame_bytes = 2 * sizeof(float);
  rig.start();
  for (int n = 0; n < 100; ++n) rig.play(1000 + 333 * n, 333);
  rig.finish();
  expect_continuous(rig[0], time_of(1000), 33300);
  Signal sum = rig[0].floats();
  for (int k = 1; k < sources(); ++k) add(sum, rig[k].floats());
  EXPECT_GT(sdr(duet_frames(1000, 33300), sum), 60);
}

TEST_P(Time, JitterIsNotADiscontinuity) {
  Rig rig(properties());
  rig.start();
  for (std::int64_t n = 0; n < 10; ++n) {
    rig.push(duet_frames(800 * n, 800), time_of(800 * n) + n % 2 * 15 * GST_MSECOND);
  }
  rig.finish();
  expect_continuous(rig[0], 0, 8000);
}

TEST_P(Time, BuffersNeedNoTimestamps) {
  Rig rig(properties());
  rig.send_caps();
  rig.send_segment(GST_SECOND);
  for (int n = 0; n < 10; ++n) rig.push(duet_frames(800 * n, 800), GST_CLOCK_TIME_NONE);
  rig.finish();
  expect_continuous(rig[0], GST_SECOND, 8000);
}

TEST_P(Time, NoMoreIsHeldThanTheLatencyQuerySays) {
  Rig rig(properties());
  gst_harness_set_upstream_latency(rig.harness(), GST_MSECOND);
  rig.start();
  const gst::Query query(gst_query_new_latency());
  ASSERT_TRUE(gst_pad_query(rig[1].source.get(), query.get()));
  GstClockTime reported = 0;
  gst_query_parse_latency(query.get(), nullptr, &reported, nullptr);
  EXPECT_EQ(reported, GetParam().latency + GST_MSECOND);
  EXPECT_EQ(rig.log().all(GST_MESSAGE_LATENCY).size(), 1);

  for (std::int64_t sent = 0; time_of(sent) < GetParam().latency + GST_SECOND; sent += 37) {
    rig.play(sent, 37);
    ASSERT_LE(time_of(sent + 37 - rig[0].frames()), GetParam().latency);
  }
}

TEST_P(Time, EveryKindOfEndDrains) {
  const std::map<std::string, std::function<void(Rig&)>> ends = {
      {"EOS", [](Rig& rig) { rig.finish(); }},
      {"segment-done", [](Rig& rig) { rig.send(gst_event_new_segment_done(GST_FORMAT_TIME, 0)); }},
      {"new segment", [](Rig& rig) { rig.send_segment(GST_SECOND); }},
      {"new stream", [](Rig& rig) { rig.send(gst_event_new_stream_start("next")); }},
      {"jump", [](Rig& rig) { rig.play(5000, 1); }},
      {"flag", [](Rig& rig) { rig.push(Signal(2), time_of(1000), GST_BUFFER_FLAG_DISCONT); }}};
  for (const auto& [name, end] : ends) {
    Rig rig(properties());
    rig.start();
    rig.play(0, 1000);
    end(rig);
    EXPECT_GE(rig[1].frames(), 1000) << name;
  }
}

TEST_P(Time, ARepeatedSegmentChangesNothing) {
  Rig rig(properties());
  rig.start();
  rig.play(0, 1000);
  rig.start();
  rig.play(1000, 1000);
  rig.finish();
  expect_continuous(rig[0], 0, 2000);
}

TEST_P(Time, EventsKeepTheirPlaceAmongTheSamples) {
  Rig rig(properties());
  rig.start();
  rig.play(0, 1001);
  rig.send(gst_event_new_tag(gst_tag_list_new(GST_TAG_TITLE, "Duet", nullptr)));
  rig.play(1001, 1001);
  rig.send(gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM, gst_structure_new_empty("cue")));
  rig.play(2002, 1001);
  rig.send(gst_event_new_gap(time_of(3003), time_of(80)));
  rig.play(3083, 1);
  rig.finish();
  for (int k = 0; k < 2; ++k) {
    std::size_t frames = 0;
    for (const GstEventType type : {GST_EVENT_TAG, GST_EVENT_CUSTOM_DOWNSTREAM, GST_EVENT_GAP}) {
      EXPECT_EQ(rig[k].marks_of(type).at(0)->bytes_before, (frames += 1001) * sizeof(float));
    }
    EXPECT_EQ(rig[k].buffers.back()->pts, time_of(3083));
  }
}

TEST_P(Time, AFlushDropsHeldAudioButNotTags) {
  Rig rig(properties());
  rig.start();
  rig.play(0, 1000);
  rig.send(gst_event_new_tag(gst_tag_list_new(GST_TAG_TITLE, "Duet", nullptr)));
  rig.flush();
  const std::int64_t before = rig[0].frames();
  rig.send_segment();
  rig.play(0, 500);
  rig.finish();
  EXPECT_EQ(rig[0].frames(), before + 500);
  EXPECT_FALSE(rig[0].marks_of(GST_EVENT_TAG).empty());
}

// The mean SDR of half a second of a scene, too little to learn from, after all of it and a break.
// Each talker is sought on the pad that they had before.
double sdr_after(const Scene& scene, const std::string& properties,
                 const std::function<void(Rig&)>& interruption) {
  const auto talkers = static_cast<int>(scene.images.size());
  Rig rig(properties, talkers);
  rig.start();
  rig.push(interleave(scene.mixture), 0);
  rig.send(gst_event_new_gap(time_of(std::ssize(scene.mixture[0])), GST_SECOND));
  const std::vector<int> pads = score(scene, rig.outputs(), {4}).outputs;
  interruption(rig);
  rig.push(frames_of(scene, 0, kRate / 2), 100 * GST_SECOND);
  rig.finish();
  double sum = 0;
  for (int k = 0; k < talkers; ++k) {
    const Signal output = rig[pads[k]].floats();
    sum += source_sdr(scene, k, Signal(output.end() - kRate / 2, output.end()), {0, 0.5});
  }
  return sum / talkers;
}

TEST_P(Time, WhatWasLearnedSurvivesGapsSeeksAndSilenceButNotReset) {
  const double forgotten = sdr_after(
      scene(), properties(), [](Rig& rig) { g_signal_emit_by_name(rig.element(), "reset"); });
  const auto gap = [](Rig& /*rig*/) {};
  const auto seek = [](Rig& rig) {
    rig.flush();
    rig.send_segment(100 * GST_SECOND);
  };
  const auto silence = [](Rig& rig) { rig.push(Signal(2 * 40 * kRate), 20 * GST_SECOND); };
  EXPECT_GT(sdr_after(scene(), properties(), gap), forgotten + 2);
  EXPECT_GT(sdr_after(scene(), properties(), seek), forgotten + 2);
  EXPECT_GT(sdr_after(scene(), properties(), silence), forgotten + 2);
}

TEST_P(Time, ASeekGoesUpstreamOnce) {
  Rig rig(properties());
  rig.start();
  const guint before = gst_harness_upstream_events_received(rig.harness());
  for (guint seeks = 1; seeks <= 2; ++seeks) {
    const gst::Event seek(gst_event_new_seek(1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                             GST_SEEK_TYPE_SET, 0, GST_SEEK_TYPE_NONE, 0));
    for (int k = 0; k < 2; ++k)
      EXPECT_TRUE(gst_pad_push_event(rig[k].sink.get(), gst_event_ref(seek.get())));
    EXPECT_EQ(gst_harness_upstream_events_received(rig.harness()), before + seeks);
  }
}

TEST_P(Time, AFlowErrorInTheLastDrainIsPosted) {
  Rig rig(properties());
  rig.start();
  rig.play(0, 10);
  rig[0].on_buffer = [] { return GST_FLOW_NOT_NEGOTIATED; };
  rig.finish();
  EXPECT_EQ(rig.log().all(GST_MESSAGE_ERROR).size(), 1);
}

TEST_P(Time, SegmentsMustBeTimedAndRunForwards) {
  for (const auto& [format, cause] :
       {std::pair{GST_FORMAT_BYTES, "not timed"}, {GST_FORMAT_TIME, "Reverse"}}) {
    Rig rig(properties());
    rig.send_caps();
    GstSegment segment;
    gst_segment_init(&segment, format);
    segment.rate = -1;
    rig.send(gst_event_new_segment(&segment));
    EXPECT_EQ(rig.play(0, 10), GST_FLOW_ERROR);
    EXPECT_TRUE(mentions(rig.errors(), cause));
  }
}

using Messages = Configured;
FOR_EACH_CONFIGURATION(Messages);

template <typename T>
T field(const GstStructure* message, const char* name, GType type) {
  T value{};
  EXPECT_TRUE(gst_structure_get(message, name, type, &value, nullptr)) << name;
  return value;
}

TEST_P(Messages, TheMixturesLevelAndGainStayBehind) {
  Rig rig(properties());
  rig.start();
  rig.send(gst_event_new_tag(
      gst_tag_list_new(GST_TAG_TITLE, "Duet", GST_TAG_TRACK_GAIN, -6.0, nullptr)));
  const Signal frames = duet_frames(0, 800);
  GstBuffer* buffer = gst_buffer_new_memdup(frames.data(), frames.size() * sizeof(float));
  gst_buffer_add_audio_level_meta(buffer, 0, TRUE);
  gst_harness_push(rig.harness(), buffer);
  rig.finish();

  GstTagList* tags = nullptr;
  gst_event_parse_tag(rig[0].marks_of(GST_EVENT_TAG).at(0)->event.get(), &tags);
  ASSERT_EQ(gst_tag_list_n_tags(tags), 1);
  EXPECT_STREQ(gst_tag_list_nth_tag_name(tags, 0), GST_TAG_TITLE);
  const Signal output = rig[0].floats();
  for (const gst::Buffer& slice : rig[0].buffers) {
    const double level =
        rms(std::span(output).subspan(slice->offset, slice->offset_end - slice->offset));
    EXPECT_NEAR(gst_buffer_get_audio_level_meta(slice.get())->level,
                std::min(-20 * std::log10(level), 127.0), 0.51);
  }
  EXPECT_TRUE(rig.log().named("bsssep-level").empty());
}

TEST_P(Messages, GiveEachSourcesLevelAtEachInterval) {
  Rig rig(properties("post-messages=true interval=250000000"), sources());
  rig.send_caps();
  rig.send_segment(GST_SECOND);
  rig.play(kRate, 2 * kRate + 100);
  rig.finish();
  const std::vector<const GstStructure*> messages = rig.log().named("bsssep-level");
  ASSERT_EQ(messages.size(), sources() * 9);
  for (int n = 0; n < sources() * 9; ++n) {
    const int start = n / sources() * kRate / 4;
    const int frames = n < sources() * 8 ? kRate / 4 : 100;
    const auto time = [&](const char* name) {
      return field<guint64>(messages[n], name, G_TYPE_UINT64);
    };
    EXPECT_EQ(field<int>(messages[n], "source", G_TYPE_INT), n % sources());
    EXPECT_EQ(time("timestamp"), time_of(kRate + start));
    EXPECT_EQ(time("stream-time"), time_of(kRate + start));
    EXPECT_EQ(time("running-time"), time_of(start));
    EXPECT_EQ(time("duration"), time_of(frames));
    const Signal output = rig[n % sources()].floats();
    EXPECT_NEAR(field<double>(messages[n], "rms", G_TYPE_DOUBLE),
                20 * std::log10(rms(std::span(output).subspan(start, frames))), 0.01);
  }
}

TEST_P(Messages, AndMetadataSayWhoIsTalking) {
  // The last talker stops halfway.
  Channels voices(sources());
  for (int k = 0; k < sources(); ++k) voices[k] = synthetic_speech(kRate, 12, k + 1);
  silence(voices.back(), kRate, 6, 12);
  const Scene talk =
      record(GetParam().crowded() ? array_layout(sources(), 2) : close_layout(2), voices, kRate);
  Rig rig(properties("post-messages=true"), sources());
  rig.run(talk.mixture);

  // Seconds of activity out of the last five.
  std::vector<double> by_message(sources());
  std::vector<double> by_meta(sources());
  for (const GstStructure* message : rig.log().named("bsssep-level")) {
    if (field<guint64>(message, "timestamp", G_TYPE_UINT64) < 7 * GST_SECOND) continue;
    by_message.at(field<int>(message, "source", G_TYPE_INT)) +=
        0.1 * field<gboolean>(message, "active", G_TYPE_BOOLEAN);
  }
  for (int k = 0; k < sources(); ++k) {
    for (const gst::Buffer& slice : rig[k].buffers) {
      if (slice->pts < 7 * GST_SECOND ||
          !gst_buffer_get_audio_level_meta(slice.get())->voice_activity)
        continue;
      by_meta[k] += static_cast<double>(slice->duration) / GST_SECOND;
    }
    EXPECT_NEAR(by_meta[k], by_message[k], 0.5);
  }
  const std::vector<int> pads = score(talk, rig.outputs(), {4, 6}).outputs;
  EXPECT_GT(by_message[pads.front()], 3.5);
  // NMF-EM alone leaves more of the others behind than a linear filter does.
  EXPECT_LT(by_message[pads.back()], GetParam().needs_nmf() ? 1.5 : 0.5);
}

TEST_P(Messages, GiveAzimuthsWithPositionsAndDelaysWithout) {
  // Two microphones could not tell front from back, so a crowd here is four talkers at three.
  const int talkers = GetParam().crowded() ? 4 : 2;
  const int microphones = GetParam().crowded() ? 3 : 4;
  const std::string ring = GetParam().crowded() ? "<<0.045,0>,<-0.0225,0.039>,<-0.0225,-0.039>>"
                                                : "<<0.045,0>,<0,0.045,0>,<-0.045,0>,<0,-0.045>>";
  const std::string job = properties("post-messages=true sources=" + std::to_string(talkers));
  const Channels mixture = synthetic_scene(array_layout(talkers, microphones), kRate, 6).mixture;
  Rig placed(job + " mic-positions=" + ring);
  placed.run(mixture);
  const std::vector<const GstStructure*> messages = placed.log().named("bsssep-level");
  ASSERT_EQ(messages.size(), 60 * talkers);
  std::multiset<double> azimuths;
  for (const GstStructure* message : std::span(messages).last(talkers)) {
    azimuths.insert(field<double>(message, "azimuth", G_TYPE_DOUBLE));
  }
  int seat = 0;
  for (const double azimuth : azimuths) EXPECT_NEAR(azimuth, seat_degrees(seat++, talkers), 10);

  Rig unplaced(job);
  unplaced.run(mixture);
  const GstStructure* last = unplaced.log().named("bsssep-level").at(60 * talkers - 1);
  ASSERT_TRUE(gst_structure_has_field(last, "delays"));
  EXPECT_EQ(gst_value_array_get_size(gst_structure_get_value(last, "delays")), microphones);
  EXPECT_FALSE(gst_structure_has_field(last, "azimuth"));
}

TEST_P(Messages, WarnOfAStatedSourceWithNoPadUnlessItHasAModel) {
  Rig rig(properties(), sources() - 1);
  rig.run(scene().mixture);
  const std::string missing = "src_" + std::to_string(sources() - 1);
  EXPECT_EQ(rig.log().all(GST_MESSAGE_WARNING).size(), GetParam().models ? 0 : 1);
  EXPECT_TRUE(GetParam().models || mentions(rig.log().texts(GST_MESSAGE_WARNING), missing));
}

using Counting = Configured;
FOR_CONFIGURATIONS_WHERE(Counting, std::not_fn(&Configuration::needs_nmf));

TEST_P(Counting, WarnsOnceOfASourceWithNoPad) {
  Rig rig(properties("sources=0"), 1);
  rig.run(duet().mixture);
  EXPECT_EQ(rig.log().all(GST_MESSAGE_WARNING).size(), 1);
  EXPECT_TRUE(mentions(rig.log().texts(GST_MESSAGE_WARNING), "src_1"));
}

TEST_P(Counting, LetsTheApplicationRequestThePadInTime) {
  Rig rig(properties("sources=0"), 1);
  const auto request_pad = [](GstBus* /*bus*/, GstMessage* message, gpointer data) {
    if (gst_message_has_name(message, "bsssep-source-found")) {
      static_cast<Rig*>(data)->request(
          field<int>(gst_message_get_structure(message), "source", G_TYPE_INT));
    }
    return GST_BUS_PASS;
  };
  gst_bus_set_sync_handler(rig.log().bus(), request_pad, &rig, nullptr);
  rig.run(duet().mixture);
  ASSERT_EQ(rig.log().named("bsssep-source-found").size(), 1);
  EXPECT_EQ(rig[1].buffers.at(0)->pts,
            field<guint64>(rig.log().named("bsssep-source-found")[0], "timestamp", G_TYPE_UINT64));
  EXPECT_EQ(rig.log().texts(GST_MESSAGE_WARNING), "");
}

TEST_P(Counting, GivesSparePadsFlaggedSilenceAndNoMessages) {
  Rig rig(properties("sources=0 post-messages=true"), 3);
  rig.run(synthetic_scene(array_layout(1, 3), kRate, 4).mixture);
  EXPECT_EQ(rig[2].frames(), 4 * kRate);
  EXPECT_EQ(energy(rig[2].floats()), 0);
  for (const gst::Buffer& slice : rig[2].buffers) {
    ASSERT_TRUE(GST_BUFFER_FLAG_IS_SET(slice.get(), GST_BUFFER_FLAG_GAP));
  }
  EXPECT_FALSE(GST_BUFFER_FLAG_IS_SET(rig[0].buffers.back().get(), GST_BUFFER_FLAG_GAP));
  for (const GstStructure* message : rig.log().named("bsssep-level")) {
    ASSERT_NE(field<int>(message, "source", G_TYPE_INT), 2);
  }
}

}  // namespace
}  // namespace bsssep::test
