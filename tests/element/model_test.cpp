// SPDX-License-Identifier: LGPL-2.1-or-later

// bsslearn, its files, and bsssep's use of them.

#include <array>
#include <bit>
#include <cstring>
#include <fstream>
#include <random>
#include <thread>

#include "element/rig.h"
#include "support/measure.h"
#include "support/song.h"

namespace bsssep::test {
namespace {

namespace fs = std::filesystem;

// Written by the first release from stem(kVoice, 8000, 12, 9) with components=8. It must stay
// usable, so never make it again.
fs::path version_one() { return fs::path(g_getenv("BSSSEP_TEST_DATA")) / "voice-v1.bssmodel"; }

std::string contents(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

template <class Number>
std::string with_number(std::string bytes, std::size_t offset, Number number) {
  std::memcpy(&bytes[offset], &number, sizeof number);
  return bytes;
}

class Models : public testing::Test {
 protected:
  fs::path write(const std::string& bytes) const {
    std::ofstream(path_, std::ios::binary) << bytes;
    return path_;
  }

  // The errors from separating a moment of audio with this model.
  static std::string errors_with(const fs::path& model) {
    Rig rig("src_0::model=" + model.string());
    rig.run(deinterleave(duet_frames(kRate, 400), 2));
    for (const Signal& output : rig.outputs()) EXPECT_TRUE(std::isfinite(energy(output)));
    return rig.errors();
  }

  const ScratchFolder folder_{};
  const fs::path path_ = folder_.path() / "some.bssmodel";
  const Scene song_ = panned_song(kRate, 6, 0);
};

TEST_F(Models, ThatWereLearnedPutEachSourceOnItsPad) {
  std::string models;
  for (const int k : {kVoice, kDrums, kKeys}) {
    const fs::path path = folder_.path() / std::to_string(k);
    ASSERT_EQ(learn(stem(k, 11025, 10, 9), 11025, path, "components=12"), "");
    models += " src_" + std::to_string(k) + "::model=" + path.string();
  }
  Rig rig(models, 3);
  rig.run(song_.mixture);
  for (const int k : {kVoice, kDrums, kKeys}) EXPECT_GT(source_sdr(song_, k, rig[k].floats()), 15);
}

TEST_F(Models, OfVersionOneLeaveTheVoiceOutThoughItsPadIsNotRequested) {
  Rig rig("reference=0 src_0::model=" + version_one().string(), 0);
  rig.request(1);
  rig.run(song_.mixture);
  Signal backing = song_.images[kDrums][0];
  add(backing, song_.images[kKeys][0]);
  EXPECT_GT(sdr(backing, rig[1].floats()), 8);
  EXPECT_EQ(rig.log().texts(GST_MESSAGE_WARNING), "");
}

TEST_F(Models, AreWrittenInTheDocumentedLayout) {
  ASSERT_EQ(learn(stem(kKeys, kRate, 1, 0), kRate, path_, "components=8 iterations=2"), "");
  constexpr int kHeaderBytes = 32;
  EXPECT_EQ(contents(path_).substr(0, kHeaderBytes),
            contents(version_one()).substr(0, kHeaderBytes));
  EXPECT_EQ(contents(path_).substr(0, 12), std::string("BSSMODEL\1\0\0\0", 12));
  EXPECT_EQ(fs::file_size(path_), kHeaderBytes + 8 * 769 * sizeof(double));
}

TEST_F(Models, ThatCannotBeUsedGetAnErrorWithTheFileAndTheCause) {
  const auto expect_error = [](const fs::path& path, const char* cause) {
    const std::string errors = errors_with(path);
    EXPECT_TRUE(mentions(errors, path.string()));
    EXPECT_TRUE(mentions(errors, cause));
  };
  const std::string good = contents(version_one());
  expect_error(path_, "No such file");
  expect_error(folder_.path(), "not a regular file");
  expect_error(write(""), "empty");
  expect_error(write("RIFF and so on, for long enough to fill a header"), "not a model file");
  expect_error(write(good.substr(0, 20)), "cut off");
  expect_error(write(good.substr(0, good.size() - 8)), "cut off");
  expect_error(write(good + "x"), "too long");
  expect_error(write(with_number(good, 8, GUINT32_TO_LE(2))), "version 2, is newer");
  expect_error(write(with_number(good, 12, G_MAXUINT32)), "damaged");
  expect_error(write(with_number(good, 24, 0.0)), "Hz apart");
  expect_error(write(with_number(good, 40, G_MAXUINT64)), "not finite");
  expect_error(write(good.substr(0, 32) + std::string(good.size() - 32, 0)), "no power");
  fs::resize_file(write(good), 1 << 30);
  expect_error(path_, "larger than any model");
}

TEST_F(Models, ThatAreDamagedAtRandomAreRefusedByNameOrGiveFiniteAudio) {
  const std::string good = contents(version_one());
  std::mt19937 dice(1);
  int refused = 0;
  constexpr int kTrials = 300;
  for (int trial = 0; trial < kTrials; ++trial) {
    std::string bytes = good;
    const std::size_t reach = trial % 2 == 0 ? 40 : bytes.size();
    for (auto flips = 1 + dice() % 4; flips > 0; --flips) {
      bytes[dice() % reach] = static_cast<char>(dice());
    }
    if (trial % 10 == 1) bytes.resize(dice() % bytes.size());
    const std::string errors = errors_with(write(bytes));
    if (errors.empty()) continue;
    ++refused;
    EXPECT_TRUE(mentions(errors, path_.string())) << "trial " << trial;
  }
  EXPECT_GT(refused, kTrials / 4);
  EXPECT_LT(refused, kTrials * 3 / 4);
}

// Damage rarely leaves a header that fits its file, so these are made to fit.
TEST_F(Models, OfAnyShapeAndScaleGiveFiniteAudio) {
  const std::string header = contents(version_one()).substr(0, 32);
  const auto real = [](double value) { return GUINT64_TO_LE(std::bit_cast<guint64>(value)); };
  std::mt19937 dice(1);
  const auto one_of = [&]<class T>(std::initializer_list<T> choices) {
    return choices.begin()[dice() % choices.size()];
  };
  for (int trial = 0; trial < 60; ++trial) {
    SCOPED_TRACE(trial);
    const guint32 components = one_of({1, 2, 17, 128});
    const guint32 bins = components > 2 ? one_of({2, 3, 100}) : one_of({2, 3, 16385});
    std::string bytes = with_number(header, 12, GUINT32_TO_LE(components));
    bytes = with_number(bytes, 16, GUINT32_TO_LE(bins));
    bytes = with_number(bytes, 24, real(one_of({0.1, 5.0, 1000.0})));
    const auto power = [&] { return one_of({0.0, 1e-44, 1e-30, 1.0, 1e30, 3e38}); };
    const std::array powers = {power(), power()};
    for (guint32 n = 0; n < components * bins; ++n) {
      bytes += with_number(std::string(8, 0), 0, real(powers[dice() % 2]));
    }
    const std::string errors = errors_with(write(bytes));
    EXPECT_TRUE(errors.empty() || mentions(errors, "no power")) << errors;
  }
}

TEST_F(Models, AreNotLearnedFromSilenceAndTheOldFileStays) {
  write("precious");
  for (const Signal& silent : {Signal(kRate), Signal(1)}) {
    const std::string errors = learn(silent, kRate, path_);
    EXPECT_TRUE(mentions(errors, path_.string()));
    EXPECT_TRUE(mentions(errors, "silent"));
    EXPECT_EQ(contents(path_), "precious");
  }
}

TEST_F(Models, NeedSomewhereToBeWritten) {
  const std::string tone = "audiotestsrc num-buffers=5 ! bsslearn iterations=1";
  EXPECT_TRUE(mentions(Launch(tone).play(), "Set location"));
  EXPECT_TRUE(mentions(Launch(tone + " location=" + (path_ / "x").string()).play(), "folder"));
  EXPECT_TRUE(mentions(Launch(tone + " location=" + folder_.path().string()).play(), "regular"));
}

TEST_F(Models, CanBeInterruptedWhileTheyAreLearned) {
  write("precious");
  Launch launch("audiotestsrc num-buffers=50 ! bsslearn iterations=2000000000 location=" +
                path_.string());
  for (const GstState state : {GST_STATE_PLAYING, GST_STATE_PAUSED, GST_STATE_PLAYING}) {
    launch.set_state(state);
    std::this_thread::sleep_for(std::chrono::milliseconds(150));
  }
  launch.set_state(GST_STATE_READY);
  EXPECT_TRUE(launch.log().all(GST_MESSAGE_EOS).empty());
  EXPECT_EQ(contents(path_), "precious");
}

TEST(NmfJobs, ThatCannotWorkNameTheCure) {
  struct Case {
    std::string properties;
    int channels;
    const char* cure;
  };
  const std::string model = "::model=" + version_one().string();
  for (const Case& wrong : {Case{"sources=3 latency=499000000", 2, "latency=500000000 "},
                            {"latency=10000000 src_0" + model, 2, "latency=500000000 "},
                            {"refine=nmf-em latency=10000000", 2, "latency=1000000000 "},
                            {"refine=nmf-em latency=999000000", 2, "latency=1000000000 "},
                            {"sources=3 refine=none", 2, "refine=auto"},
                            {"sources=2 src_2" + model, 2, "Set sources to 3"},
                            {"src_8" + model, 2, "src_7"},
                            {"sources=3 src_0" + model, 1, "every source but one"},
                            {"src_0" + model, 9, "at most 8 microphones"},
                            {"src_0::second-pass=5", 2, "needs models"}}) {
    Rig rig(wrong.properties);
    rig.start(wrong.channels);
    EXPECT_TRUE(mentions(rig.errors(), wrong.cure)) << wrong.properties;
  }
}

TEST(NmfJobs, WorkAtTheLeastLatencyThatTheyName) {
  for (const char* properties :
       {"sources=3 latency=500000000", "refine=nmf-em latency=1000000000"}) {
    Rig rig(properties);
    rig.run(deinterleave(duet_frames(0, 2 * kRate), 2));
    EXPECT_EQ(rig.errors(), "");
    EXPECT_EQ(rig[0].frames(), 2 * kRate);
  }
}

}  // namespace
}  // namespace bsssep::test
