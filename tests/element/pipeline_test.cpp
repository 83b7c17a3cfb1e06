// SPDX-License-Identifier: LGPL-2.1-or-later

// What shows only among other elements and threads.

#include <fftw3.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <thread>

#include "element/rig.h"
#include "licence.h"

namespace bsssep::test {
namespace {

using namespace std::chrono_literals;

// Two channels of noise in buffers of 10 ms.
std::string noise(double seconds, const std::string& properties = "") {
  return "audiotestsrc name=source wave=pink-noise samplesperbuffer=80 num-buffers=" +
         std::to_string(static_cast<int>(seconds * 100)) + " " + properties +
         " ! audio/x-raw,format=F32LE,rate=8000,channels=2 ! ";
}

std::string into(const std::string& element) {
  return " s.src_0 ! queue ! m.  s.src_1 ! queue ! m.  " + element + " name=m ! fakesink name=end ";
}

const std::string kSinks = " s.src_0 ! queue ! fakesink name=end  s.src_1 ! queue ! fakesink ";

GstClockTime latency_of(GstElement* element) {
  const gst::Query query(gst_query_new_latency());
  EXPECT_TRUE(gst_element_query(element, query.get()));
  GstClockTime latency = 0;
  gst_query_parse_latency(query.get(), nullptr, &latency, nullptr);
  return latency;
}

// Counts the mono frames that reach the element named "end".
struct Counted : Launch {
  explicit Counted(const std::string& description) : Launch(description) {
    watch("end",
          [this](GstBuffer* buffer) { frames += gst_buffer_get_size(buffer) / sizeof(float); });
  }
  ~Counted() { set_state(GST_STATE_NULL); }

  std::atomic<std::size_t> frames = 0;
};

using Pipelines = Configured;
FOR_EACH_CONFIGURATION(Pipelines);

TEST_P(Pipelines, CanBePlayedAgain) {
  Counted pipeline(noise(1) + "bsssep name=s " + properties() + kSinks);
  for (const GstState rest : {GST_STATE_READY, GST_STATE_NULL, GST_STATE_NULL}) {
    EXPECT_EQ(pipeline.play(), "");
    EXPECT_EQ(pipeline.frames.exchange(0), kRate);
    pipeline.set_state(rest);
  }
}

TEST_P(Pipelines, JoinTheBranchesBehindDefaultQueues) {
  for (const char* joiner : {"audiomixer", "interleave", "matroskamux"}) {
    Launch pipeline(noise(4) + "bsssep name=s " + properties() + into(joiner));
    EXPECT_EQ(pipeline.play(), "") << joiner;
  }
}

TEST_P(Pipelines, Seek) {
  Counted pipeline(noise(-0.01) + "bsssep name=s " + properties() + kSinks);
  for (const GstClockTime start : {5 * GST_SECOND, GST_SECOND}) {
    pipeline.set_state(GST_STATE_PAUSED);
    ASSERT_EQ(gst_element_get_state(pipeline.get(), nullptr, nullptr, 60 * GST_SECOND),
              GST_STATE_CHANGE_SUCCESS);
    pipeline.frames = 0;
    ASSERT_TRUE(gst_element_seek(pipeline.get(), 1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                 GST_SEEK_TYPE_SET, start, GST_SEEK_TYPE_SET, start + GST_SECOND));
    EXPECT_EQ(pipeline.play(), "");
    EXPECT_EQ(pipeline.frames, kRate);
  }
}

TEST(Live, TheReportedLatencyCoversTheMeasuredDelay) {
  for (const auto& [property, latency] :
       {std::pair{"", 10 * GST_MSECOND}, {"latency=250000000", 250 * GST_MSECOND}}) {
    // Measured in samples, on one thread, so that the machine's speed does not enter.
    GstClockTime captured = 0;
    GstClockTime worst = 0;
    Launch pipeline(noise(0.6, "is-live=true") + "bsssep name=s sources=2 " + property +
                    " s.src_0 ! fakesink name=end");
    pipeline.watch("s", [&](GstBuffer* buffer) { captured = buffer->pts + buffer->duration; });
    pipeline.watch("end",
                   [&](GstBuffer* buffer) { worst = std::max(worst, captured - buffer->pts); });
    ASSERT_EQ(pipeline.play(), "");
    const GstClockTime reported = latency_of(pipeline["s"]);
    EXPECT_EQ(reported, latency_of(pipeline["source"]) + latency);
    EXPECT_LE(worst, reported);
    EXPECT_GE(worst, latency / 2);
  }
}

TEST(Live, AMixerWaitsForTheReportedLatency) {
  // A live mixer fills in a gap for input that is later than it was told. Its own allowance, for a
  // busy machine, is less than the element's latency.
  std::atomic<int> sounding = 0;
  Launch pipeline(noise(1.5, "is-live=true") + "bsssep name=s sources=2 latency=1000000000" +
                  into("audiomixer latency=700000000"));
  pipeline.watch("end", [&](GstBuffer* buffer) {
    sounding += !GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_GAP);
  });
  ASSERT_EQ(pipeline.play(), "");
  EXPECT_GE(latency_of(pipeline["m"]), 1710 * GST_MSECOND);
  EXPECT_GE(sounding, 149);
}

TEST(Live, AppsrcCountsAsLiveOnlyWhenTold) {
  for (const auto& [live, latency] :
       {std::pair{"true", 10 * GST_MSECOND}, {"false", 30 * GST_SECOND}}) {
    Launch pipeline(std::string("appsrc format=time min-latency=0 is-live=") + live +
                    " ! bsssep name=s" + kSinks);
    pipeline.set_state(GST_STATE_PAUSED);
    EXPECT_EQ(latency_of(pipeline["s"]), latency);
  }
}

// These leave the latency to the element, so the short ones would only repeat the others.
using Bypass = Configured;
FOR_CONFIGURATIONS_WHERE(Bypass, [](const Configuration& it) { return it.latency > GST_SECOND; });

TEST_P(Bypass, WithAShortQueueGetsOneWarningAndAllItsAudio) {
  Counted pipeline(noise(5) + "tee name=t  t. ! queue ! fakesink  t. ! queue ! bsssep name=s " +
                   GetParam().job() + kSinks + (sources() > 2 ? "s.src_2 ! queue ! fakesink" : ""));
  EXPECT_EQ(pipeline.play(), "");
  EXPECT_EQ(pipeline.frames, 5 * kRate);
  EXPECT_EQ(pipeline.log().all(GST_MESSAGE_WARNING).size(), 1);
  EXPECT_TRUE(mentions(pipeline.log().texts(GST_MESSAGE_WARNING), "queue longer than"));
  // Half of what the queue holds, unless the job cannot be done in that.
  EXPECT_LE(latency_of(pipeline["s"]),
            GetParam().properties == "refine=nmf-em" ? GST_SECOND : 600 * GST_MSECOND);
  EXPECT_EQ(std::ranges::count(pipeline.log().all(GST_MESSAGE_LATENCY), GST_OBJECT(pipeline["s"]),
                               &GstMessage::src),
            2);
}

TEST(Stall, IsNotAPauseOrABlockedBranchOrAChosenLatency) {
  Rig paused("sources=2");
  Rig chosen("sources=2 latency=30000000000");
  Rig blocked("sources=2");
  for (const Rig* rig : {&paused, &chosen, &blocked}) {
    rig->start();
    rig->play(0, kRate);
  }
  gst_element_set_state(paused.element(), GST_STATE_PAUSED);
  blocked[0].on_buffer = [&] {
    if (blocked[0].buffers.size() == 1) std::this_thread::sleep_for(2800ms);
    return GST_FLOW_OK;
  };
  blocked.play(2 * kRate, kRate);
  for (Rig* rig : {&paused, &chosen, &blocked})
    EXPECT_EQ(rig->log().texts(GST_MESSAGE_WARNING), "");
}

using Host = Configured;
FOR_EACH_CONFIGURATION(Host);

TEST_P(Host, CanStopOrFlushASolveThatWouldNeverEnd) {
  const char* const ica = "ica=natural-gradient iterations=2000000000";
  const char* const em = "em-iterations=2000000000";
  for (const auto& [endless, flushing] :
       {std::pair{ica, true}, {ica, false}, {em, true}, {em, false}}) {
    Rig rig(properties(endless));
    rig.start();
    GstFlowReturn flow = GST_FLOW_OK;
    std::thread streaming([&] {
      for (std::int64_t n = 0; flow == GST_FLOW_OK; ++n) flow = rig.play(n * kRate, kRate);
    });
    std::this_thread::sleep_for(300ms);
    g_object_set(rig.element(), "iterations", 1, "interval", GST_SECOND, nullptr);  // must not wait
    if (flushing) {
      rig.send(gst_event_new_flush_start());
    } else {
      gst_element_set_state(rig.element(), GST_STATE_READY);
    }
    streaming.join();
    EXPECT_EQ(flow, GST_FLOW_FLUSHING);
    EXPECT_EQ(rig.errors(), "");
  }
}

TEST_P(Host, KeepsItsDenormalsAndItsStandardOutput) {
  std::fesetenv(FE_DFL_ENV);  // whatever earlier tests left
  const auto denormals_work = [] {
    volatile float tiny = std::numeric_limits<float>::min();
    tiny = tiny / 4;
    return tiny > 0;
  };
  Rig rig(properties());
  bool downstream = true;
  rig[0].on_buffer = [&] {
    downstream = downstream && denormals_work();
    return GST_FLOW_OK;
  };
  testing::internal::CaptureStdout();
  rig.run(duet().mixture);
  Rig converting(properties());
  converting.start(2, kRate, "S16LE");
  converting.push(Signal(kRate), 0);
  converting.finish();
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
  EXPECT_TRUE(downstream && denormals_work());
}

TEST_P(Host, RunsSeveralAtOnceWithTheSameResultOnAnyNumberOfThreads) {
  const Channels mixture = deinterleave(duet_frames(0, 3 * kRate), 2);
  std::vector<Channels> results(6);
  {
    std::vector<std::jthread> threads(results.size());
    for (std::size_t n = 0; n < results.size(); ++n) {
      threads[n] = std::jthread([&, n] {
        Rig rig(properties("n-threads=" + std::to_string(n % 4)));
        rig.run(mixture);
        results[n] = rig.outputs();
      });
    }
  }
  EXPECT_EQ(results[0][0].size(), 3 * kRate);
  EXPECT_EQ(std::count(results.begin(), results.end(), results[0]), results.size());
}

TEST(Fftw, CanBePlannedWithByTheHostMeanwhile) {
  const Channels mixture = deinterleave(duet_frames(0, kRate / 4), 2);
  const auto separate = [&] {
    Rig rig("sources=2 refine=none");
    rig.run(mixture);
    return rig.outputs();
  };
  const Channels alone = separate();
  const std::jthread host([](const std::stop_token& stop) {
    std::vector<float> samples(4096);
    for (int n = 0; !stop.stop_requested(); ++n) {
      fftwf_destroy_plan(fftwf_plan_r2r_1d(16 + n % 4000, samples.data(), samples.data(), FFTW_R2HC,
                                           FFTW_ESTIMATE));
    }
  });
  for (int n = 0; n < 20; ++n) ASSERT_TRUE(separate() == alone);
}

TEST(Plugin, SaysThatEachBranchNeedsAQueue) {
  const gst::Object<GstElementFactory> factory(gst_element_factory_find("bsssep"));
  EXPECT_TRUE(mentions(
      gst_element_factory_get_metadata(factory.get(), GST_ELEMENT_METADATA_DESCRIPTION), "queue"));
}

TEST(Plugin, StatesItsLicenceAndWhenPropertiesMayChange) {
  const gst::Object<GstElement> element = gst::hold(gst_element_factory_make("bsssep", nullptr));
  const gst::Object<GstPlugin> plugin(gst_registry_find_plugin(gst_registry_get(), "bsssep"));
  EXPECT_STREQ(gst_plugin_get_license(plugin.get()), PLUGIN_LICENCE);
  guint count = 0;
  const gst::Handle<GParamSpec*, g_free> specs(
      g_object_class_list_properties(G_OBJECT_GET_CLASS(element.get()), &count));
  for (const GParamSpec* spec : std::span(specs.get(), count)) {
    if (spec->owner_type == GST_TYPE_OBJECT) continue;
    EXPECT_TRUE(spec->flags & (GST_PARAM_MUTABLE_READY | GST_PARAM_MUTABLE_PLAYING)) << spec->name;
  }
}

}  // namespace
}  // namespace bsssep::test
