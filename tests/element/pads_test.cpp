// SPDX-License-Identifier: LGPL-2.1-or-later

// Pads and caps.

#include <gst/audio/audio.h>

#include <cmath>
#include <set>

#include "element/rig.h"
#include "support/measure.h"

namespace bsssep::test {
namespace {

using Pads = Configured;
FOR_EACH_CONFIGURATION(Pads);

TEST_P(Pads, CarryOneTalkerEachAndThatOfTheirMicrophoneIfTheyHaveOne) {
  Rig rig(properties(), sources());
  rig.run(scene().mixture);
  const Score result = score(scene(), rig.outputs(), {4});
  for (int k = 0; k < sources(); ++k) {
    // In a crowd, a third of the mixture on each pad would already gain over the microphone.
    EXPECT_GT(result.sdrs[k], std::max(unseparated_sdr(scene(), k, {4}), 1.0) + 2);
    EXPECT_TRUE(GetParam().crowded() || result.outputs[k] == k);
  }
}

TEST_P(Pads, PassOnAnEndThatComesBeforeCaps) {
  Rig rig(properties());
  rig.finish();
  EXPECT_EQ(rig[0].marks_of(GST_EVENT_EOS).size(), 1);
  EXPECT_EQ(rig[1].marks_of(GST_EVENT_EOS).size(), 1);
  EXPECT_EQ(rig.errors(), "");
}

TEST_P(Pads, ThatCannotExistAreAnErrorWithACure) {
  const std::string one_more = "sources=" + std::to_string(sources() + 1);
  for (const auto& [source, cure] : {std::pair{sources(), one_more}, {8, "No more than 8"}}) {
    Rig rig(properties());
    rig.request(source);
    rig.start();
    EXPECT_EQ(rig.play(0, 100), GST_FLOW_ERROR);
    EXPECT_TRUE(mentions(rig.errors(), cure));
  }
}

TEST_P(Pads, MustBeRequested) {
  Rig rig(properties(), 0);
  rig.start();
  EXPECT_EQ(rig.play(0, 100), GST_FLOW_ERROR);
  EXPECT_TRUE(mentions(rig.errors(), "src_0"));
}

TEST_P(Pads, AreNumberedFromTheLowestFree) {
  Rig rig(properties(), 0);
  rig.request(1);
  for (const char* name : {"src_0", "src_2"}) {
    const gst::Object<GstPad> pad(gst_element_request_pad_simple(rig.element(), "src_%u"));
    EXPECT_STREQ(GST_PAD_NAME(pad.get()), name);
  }
}

TEST_P(Pads, ThatComeLateGetTheStickyEventsFirst) {
  Rig rig(properties(), 1);
  rig.start();
  rig.send(gst_event_new_tag(gst_tag_list_new(GST_TAG_TITLE, "Duet", nullptr)));
  rig.play(0, kRate);
  const std::int64_t missed = rig[0].frames();
  const Tap& late = rig.request(1);
  rig.play(kRate, kRate);
  rig.finish();

  std::vector<GstEventType> first;
  for (const Tap::Mark& mark : late.marks) {
    if (mark.bytes_before == 0) first.push_back(mark.event->type);
  }
  EXPECT_EQ(first, (std::vector{GST_EVENT_STREAM_START, GST_EVENT_CAPS, GST_EVENT_SEGMENT,
                                GST_EVENT_TAG}));
  EXPECT_EQ(late.frames(), 2 * kRate - missed);
  EXPECT_EQ(late.buffers.at(0)->pts, time_of(missed));
}

TEST_P(Pads, CanBeReleasedInTheMiddleOfAPush) {
  Rig rig(properties());
  // The callback would deadlock if a lock were held while pushing.
  rig[0].on_buffer = [&] {
    if (rig[0].buffers.size() == 1) rig.release(1);
    return GST_FLOW_OK;
  };
  rig.run(duet().mixture);
  EXPECT_EQ(rig[0].frames(), 6 * kRate);
  EXPECT_EQ(rig[1].frames(), 0);
  EXPECT_EQ(rig.errors(), "");
}

TEST_P(Pads, HaveTheirOwnStreamIdsAndOneGroup) {
  Rig rig(properties());
  rig.start();
  std::set<std::string> streams;
  std::set<guint> groups;
  for (int k = 0; k < 2; ++k) {
    guint group = 0;
    EXPECT_TRUE(gst_event_parse_group_id(rig[k].marks.at(0).event.get(), &group));
    groups.insert(group);
    streams.insert(gst::String(gst_pad_get_stream_id(rig[k].sink.get())).get());
  }
  EXPECT_EQ(streams.size(), 2);
  EXPECT_EQ(groups.size(), 1);
}

TEST_P(Pads, StopUpstreamOnlyWhenAllHaveEnded) {
  Rig rig(properties());
  auto play_on = [&, position = std::int64_t{0}]() mutable {
    // A discontinuity drains, whatever the latency.
    return rig.push(duet_frames(0, 800), time_of(position += kRate));
  };
  rig.start();
  rig.play(0, 800);
  rig[0].on_buffer = [] { return GST_FLOW_EOS; };
  EXPECT_EQ(play_on(), GST_FLOW_OK);
  rig[1].on_buffer = [] { return GST_FLOW_EOS; };
  EXPECT_EQ(play_on(), GST_FLOW_EOS);
}

TEST_P(Pads, StopUpstreamOnlyWhenAllAreUnlinked) {
  Rig rig(properties());
  rig.start();
  rig.play(0, 800);
  gst_pad_unlink(rig[0].source.get(), rig[0].sink.get());
  EXPECT_EQ(rig.play(kRate, 800), GST_FLOW_OK);
  EXPECT_GE(rig[1].frames(), 800);
  gst_pad_unlink(rig[1].source.get(), rig[1].sink.get());
  EXPECT_EQ(rig.play(2 * kRate, 800), GST_FLOW_NOT_LINKED);
}

TEST_P(Pads, TakeTurnsInShortSlices) {
  Rig rig(properties());
  rig[0].on_buffer = [&] {
    EXPECT_EQ(rig[0].buffers.size(), rig[1].buffers.size() + 1);
    EXPECT_LE(rig[0].buffers.back()->duration, 100 * GST_MSECOND);
    return GST_FLOW_OK;
  };
  rig.run(duet().mixture);
  EXPECT_GE(rig[0].buffers.size(), 60);
}

TEST_P(Pads, KeepTheirSettingsWhileTheyDoNotExist) {
  Rig rig(properties(), 1);
  // The look-up that gst-launch makes. Its parser leaks the child in 1.22, so it is not used here.
  gst_child_proxy_set(GST_CHILD_PROXY(rig.element()), "src_1::offset", gint64{7}, nullptr);
  EXPECT_EQ(gst_child_proxy_get_children_count(GST_CHILD_PROXY(rig.element())), 1);
  EXPECT_EQ(gst_pad_get_offset(rig.request(1).source.get()), 7);
  rig.release(1);
  EXPECT_EQ(gst_pad_get_offset(rig.request(1).source.get()), 7);
}

using Caps = Configured;
FOR_EACH_CONFIGURATION(Caps);

TEST_P(Caps, NeedNoChannelMask) {
  for (const int channels : {3, GetParam().models ? 8 : 16}) {
    Rig rig(properties("output=image"));
    rig.run(synthetic_scene(array_layout(2, channels), kRate, 0.5).mixture);
    EXPECT_EQ(rig[0].floats().size(), channels * kRate / 2);
    GstAudioInfo info;
    EXPECT_TRUE(gst_audio_info_from_caps(
        &info, gst::Caps(gst_pad_get_current_caps(rig[0].sink.get())).get()));
  }
}

TEST_P(Caps, SpeakerPositionsAreIgnored) {
  const Channels mixture = synthetic_scene(array_layout(2, 3), kRate, 1).mixture;
  Rig plain(properties());
  plain.run(mixture);
  Rig masked(properties());
  gst_harness_set_src_caps_str(
      masked.harness(),
      "audio/x-raw,format=F32LE,layout=interleaved,rate=8000,channels=3,channel-mask=(bitmask)0xb");
  masked.push(interleave(mixture), 0);
  masked.finish();
  EXPECT_TRUE(masked.outputs() == plain.outputs());
  EXPECT_FALSE(mentions(masked[0].caps(), "channel-mask"));
}

TEST_P(Caps, ChannelsAreNumberedAsTheyArrive) {
  const Channels pair = deinterleave(frames_of(scene(), 0, kRate), 2);
  Rig plain(properties());
  plain.run(pair);
  Rig chosen(properties("microphones=<1,3>"));
  // Front left and right, then the rear ones.
  gst_harness_set_src_caps_str(
      chosen.harness(),
      "audio/"
      "x-raw,format=F32LE,layout=interleaved,rate=8000,channels=4,channel-mask=(bitmask)0x33");
  chosen.push(interleave({Signal(kRate), pair[0], Signal(kRate), pair[1]}), 0);
  chosen.finish();
  EXPECT_TRUE(chosen.outputs() == plain.outputs());
}

TEST_P(Caps, QueriesCarryRateAndFormatButNotChannels) {
  Launch pipeline("capsfilter caps=audio/x-raw,channels=4,rate=16000 ! bsssep name=s " +
                  properties() + " s.src_0 ! audio/x-raw,channels=1,format=S16LE ! fakesink");
  const auto answers = [&](const char* name, const char* filter, const std::string& fields) {
    const gst::Object<GstPad> pad(gst_element_get_static_pad(pipeline["s"], name));
    const gst::Caps answer(
        gst_pad_query_caps(pad.get(), gst::Caps(gst_caps_from_string(filter)).get()));
    const gst::Caps expected(
        gst_caps_from_string(("audio/x-raw,layout=interleaved," + fields).c_str()));
    return gst_caps_is_equal(answer.get(), expected.get());
  };
  EXPECT_TRUE(answers("sink", "ANY", "format=S16LE,rate=[8000,192000],channels=[1,2147483647]"));
  EXPECT_TRUE(answers("src_0", "audio/x-raw,format=F32LE", "format=F32LE,rate=16000,channels=1"));
}

TEST_P(Caps, ThatChangeDrainTheOldFirst) {
  Rig rig(properties());
  rig.start();
  rig.play(0, 1000);
  rig.send_caps(4, 2 * kRate);
  rig.push(duet_frames(0, 1000), time_of(1000));
  rig.finish();
  EXPECT_EQ(rig[1].marks_of(GST_EVENT_CAPS).at(1)->bytes_before, 1000 * sizeof(float));
  EXPECT_TRUE(mentions(rig[1].caps(), "rate=(int)16000"));
  EXPECT_EQ(rig[1].frames(), 1500);
}

// By the format's own pack and unpack functions, which the element does not call.
std::vector<std::byte> pack(const GstAudioFormatInfo* format, const Signal& samples) {
  std::vector<double> reals(samples.begin(), samples.end());
  std::vector<gint32> integers(samples.size());
  for (std::size_t n = 0; n < samples.size(); ++n) {
    integers[n] =
        static_cast<gint32>(std::clamp<double>(std::ldexp(reals[n], 31), G_MININT32, G_MAXINT32));
  }
  std::vector<std::byte> bytes(samples.size() * format->width / 8);
  format->pack_func(
      format, GST_AUDIO_PACK_FLAG_NONE,
      GST_AUDIO_FORMAT_INFO_IS_FLOAT(format) ? static_cast<void*>(reals.data()) : integers.data(),
      bytes.data(), static_cast<gint>(samples.size()));
  return bytes;
}

Signal unpack(const GstAudioFormatInfo* format, std::vector<std::byte> bytes) {
  const auto count = static_cast<gint>(bytes.size() * 8 / format->width);
  const auto as = [&](auto samples) {
    format->unpack_func(format, GST_AUDIO_PACK_FLAG_TRUNCATE_RANGE, samples.data(), bytes.data(),
                        count);
    return Signal(samples.begin(), samples.end());
  };
  if (GST_AUDIO_FORMAT_INFO_IS_FLOAT(format)) return as(std::vector<double>(count));
  Signal samples = as(std::vector<gint32>(count));
  scale(samples, std::ldexp(1, -31));
  return samples;
}

TEST_P(Caps, EveryFormatGivesWhatFloatGivesAndIntegersSaturate) {
  // Clipped hard, so that the sources overshoot full scale. Every format holds it exactly.
  Signal loud = duet_frames(0, 3 * kRate);
  scale(loud, 8);
  const GstAudioFormatInfo* s16 = gst_audio_format_get_info(GST_AUDIO_FORMAT_S16);
  loud = unpack(s16, pack(s16, loud));
  Rig reference(properties());
  reference.run(deinterleave(loud, 2));
  const Signal expected = reference[0].floats();
  ASSERT_GT(*std::max_element(expected.begin(), expected.end()), 1);

  for (const char* name : {"S16LE", "S16BE", "S24LE", "S24BE", "S24_32LE", "S24_32BE", "S32LE",
                           "S32BE", "F32BE", "F64LE", "F64BE"}) {
    const GstAudioFormatInfo* format =
        gst_audio_format_get_info(gst_audio_format_from_string(name));
    Rig rig(properties());
    rig.start(2, kRate, name);
    rig.push(pack(format, loud), 0);
    rig.finish();
    EXPECT_TRUE(mentions(rig[0].caps(), name));
    EXPECT_GT(sdr(unpack(format, pack(format, expected)), unpack(format, rig[0].bytes)), 70)
        << name;
  }
}

TEST_P(Caps, EveryRateKeepsItsSampleCount) {
  for (const int rate : {11025, 44100, 192000}) {
    Rig rig(properties());
    rig.start(2, rate);
    rig.push(duet_frames(0, rate / 3), 0);
    rig.finish();
    EXPECT_EQ(rig[0].frames(), rate / 3);
  }
}

using Refusals = Configured;
FOR_EACH_CONFIGURATION(Refusals);

TEST_P(Refusals, NameTheCause) {
  struct Case {
    const char* properties;
    int channels;
    const char* cause;
  };
  for (const Case& wrong : {Case{"", 1, "microphone"},
                            {"", 33, "32"},
                            {"microphones=<0,5>", 2, "microphones"},
                            {"reference=4", 2, "reference"},
                            {"latency=1999999", 2, "nanoseconds"},
                            {"latency=9000000000000000000", 2, "120 s"},
                            {"mic-positions=<1,2>", 2, "<x,y>"}}) {
    if (GetParam().models && wrong.channels == 1) continue;  // which models can separate
    Rig rig(properties(wrong.properties));
    rig.start(wrong.channels);
    EXPECT_LT(rig.push(Signal(wrong.channels), 0), GST_FLOW_EOS);
    EXPECT_TRUE(mentions(rig.errors(), wrong.cause)) << wrong.cause;
  }
}

TEST(Memory, ThatWouldBeAbsurdIsRefusedAtOnceWithTheFigure) {
  Rig rig("output=image latency=120000000000");
  rig.start(32, 192000);
  EXPECT_TRUE(mentions(rig.errors(), " MiB of memory, and the limit is 8192 MiB"));
}

TEST_P(Refusals, IncludeABrokenFrame) {
  Rig rig(properties());
  rig.start();
  EXPECT_EQ(rig.push(Signal(3), 0), GST_FLOW_ERROR);
  EXPECT_TRUE(mentions(rig.errors(), "rawaudioparse"));
}

TEST_P(Refusals, SpareInputThatMerelyCannotBeSeparated) {
  const Signal voice(duet().mixture[0].begin(), duet().mixture[0].begin() + kRate);
  for (const Channels& input :
       {Channels(2, Signal(kRate)), Channels(2, voice), deinterleave(duet_frames(500, 10), 2)}) {
    Rig rig(properties());
    rig.run(input);
    for (const Signal& output : rig.outputs()) {
      EXPECT_EQ(output.size(), input[0].size());
      EXPECT_TRUE(std::isfinite(energy(output)));
    }
  }
}

}  // namespace
}  // namespace bsssep::test
