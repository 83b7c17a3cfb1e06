// SPDX-License-Identifier: LGPL-2.1-or-later

// Seeded storms of everything that an application or an upstream element may do.

#include <atomic>
#include <cmath>
#include <random>
#include <thread>

#include "element/rig.h"

namespace bsssep::test {
namespace {

class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}
  int below(int limit) { return static_cast<int>(random_() % limit); }

 private:
  std::mt19937 random_;
};

void change_a_property(GstElement* element, Dice& dice) {
  g_object_set(element, "post-messages", dice.below(2), "interval",
               (1 + dice.below(300)) * GST_MSECOND, "iterations", dice.below(4), nullptr);
  if (dice.below(4) == 0) g_signal_emit_by_name(element, "reset");
}

// Drives a Rig at random, and keeps account of when each frame should come out of src_0.
class Storm {
 public:
  Storm(const std::string& properties, unsigned seed) : rig_(properties), dice_(seed) {
    rig_.start();
  }

  void step() {
    switch (dice_.below(24)) {
      case 0:
        rig_.send(gst_event_new_gap(time_, GST_MSECOND));
        time_ += GST_MSECOND;
        break;
      case 1:
        time_ += GST_SECOND;
        break;
      case 2:
        rig_.flush();
        restart();
        break;
      case 3:
        rig_.send_caps(channels_ = 2 + dice_.below(2), rate_ = kRate * (1 + dice_.below(2)));
        break;
      case 4:
        has_second_pad_ = !has_second_pad_;
        has_second_pad_ ? static_cast<void>(rig_.request(1)) : rig_.release(1);
        break;
      case 5:
        change_a_property(rig_.element(), dice_);
        break;
      case 6:
        rig_.send(gst_event_new_tag(gst_tag_list_new(GST_TAG_TITLE, "Storm", nullptr)));
        break;
      case 7:
        gst_element_set_state(rig_.element(), GST_STATE_READY);
        gst_element_set_state(rig_.element(), GST_STATE_PLAYING);
        rig_.send(gst_event_new_stream_start("again"));
        rig_.send_caps(channels_, rate_);
        restart();
        break;
      default:
        play(1 + dice_.below(1 << dice_.below(14)));
    }
  }

  void finish() {
    rig_.finish();
    EXPECT_EQ(rig_.errors(), "");
    ASSERT_EQ(rig_[0].frames(), times_.size());
    std::size_t frame = 0;
    for (const gst::Buffer& buffer : rig_[0].buffers) {
      ASSERT_EQ(buffer->pts, times_[frame]);
      frame += gst_buffer_get_size(buffer.get()) / sizeof(float);
    }
    EXPECT_TRUE(std::isfinite(energy(rig_[0].floats())));
  }

 private:
  void play(int frames) {
    Signal samples = duet_frames(std::ssize(times_), 2 * frames);
    samples.resize(frames * channels_);
    ASSERT_EQ(rig_.push(samples, time_), GST_FLOW_OK);
    for (int n = 0; n < frames; ++n, time_ += GST_SECOND / rate_) times_.push_back(time_);
  }

  // What was held is gone, and rightly so.
  void restart() {
    ASSERT_LE(rig_[0].frames(), times_.size());
    times_.resize(rig_[0].frames());
    rig_.send_segment(time_ = dice_.below(100) * GST_SECOND);
  }

  Rig rig_;
  Dice dice_;
  int channels_ = 2;
  int rate_ = kRate;
  bool has_second_pad_ = true;
  GstClockTime time_ = 0;
  std::vector<GstClockTime> times_;
};

using Stress = Configured;
FOR_EACH_CONFIGURATION(Stress);

TEST_P(Stress, EverySampleIsAccountedFor) {
  for (unsigned seed = 0; seed < 4; ++seed) {
    SCOPED_TRACE(seed);
    Storm storm(properties(), seed);
    for (int n = 0; n < 250; ++n) storm.step();
    storm.finish();
  }
}

TEST_P(Stress, ARunningPipelineSurvivesItsApplication) {
  std::atomic<GstClockTime> end = 0;
  Launch pipeline(
      "audiotestsrc wave=pink-noise ! audio/x-raw,rate=8000,channels=2 ! bsssep name=s " +
      properties() + " s.src_0 ! queue ! fakesink name=end");
  pipeline.watch("end", [&](GstBuffer* buffer) { end = buffer->pts + buffer->duration; });
  const auto seek = [&](GstClockTime start, GstClockTime stop) {
    return gst_element_seek(pipeline.get(), 1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                            GST_SEEK_TYPE_SET, start, GST_SEEK_TYPE_SET, stop);
  };
  Dice dice(1);
  gst::Object<GstPad> second;
  pipeline.set_state(GST_STATE_PLAYING);
  for (int n = 0; n < 200; ++n) {
    std::this_thread::sleep_for(std::chrono::microseconds(dice.below(8000)));
    const int action = dice.below(4);
    if (action == 0) {
      seek(dice.below(100) * GST_SECOND, GST_CLOCK_TIME_NONE);
    } else if (action == 1) {
      pipeline.set_state(GST_STATE_READY);
      pipeline.set_state(dice.below(2) == 0 ? GST_STATE_PAUSED : GST_STATE_PLAYING);
    } else if (action == 2) {
      change_a_property(pipeline["s"], dice);
    } else if (second) {
      gst_element_release_request_pad(pipeline["s"], std::exchange(second, nullptr).get());
    } else {
      second.reset(gst_element_request_pad_simple(pipeline["s"], "src_1"));
    }
  }
  ASSERT_TRUE(seek(GST_SECOND, 2 * GST_SECOND));
  EXPECT_EQ(pipeline.play(), "");
  EXPECT_EQ(end, 2 * GST_SECOND);
}

}  // namespace
}  // namespace bsssep::test
