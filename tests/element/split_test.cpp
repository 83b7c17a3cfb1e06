// SPDX-License-Identifier: LGPL-2.1-or-later

// bsssep-split, run as a user runs it.

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <set>

#include "element/rig.h"
#include "support/measure.h"
#include "support/wav.h"

namespace bsssep::test {
namespace {

namespace fs = std::filesystem;
using Names = std::set<std::string>;

class Split : public testing::Test {
 protected:
  Split() {
    fs::current_path(folder_.path());
    write_wav("duet.wav", {kRate, duet().mixture});
  }
  ~Split() override { fs::current_path(home_); }

  // Gives the exit status, and keeps what was printed.
  int run(std::vector<const char*> arguments, GSpawnChildSetupFunc setup = nullptr) {
    gchar* out = nullptr;
    gchar* err = nullptr;
    int status = 0;
    EXPECT_TRUE(g_spawn_sync(nullptr, command(arguments), nullptr, G_SPAWN_DEFAULT, setup, nullptr,
                             &out, &err, &status, nullptr));
    printed_ = std::string(gst::String(out).get()) + gst::String(err).get();
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  static gchar** command(std::vector<const char*>& arguments) {
    arguments.insert(arguments.begin(), g_getenv("BSSSEP_SPLIT"));
    arguments.push_back(nullptr);
    return const_cast<gchar**>(arguments.data());
  }

  static Names files_in(const fs::path& folder) {
    Names names;
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator(folder, absent))
      names.insert(entry.path().filename());
    return names;
  }

  static void expect_duet(const std::string& stem) {
    for (int k = 0; k < 2; ++k) {
      const Signal output = read_wav(stem + "-" + std::to_string(k) + ".wav").channels.at(0);
      EXPECT_GT(source_sdr(duet(), k, output), unseparated_sdr(duet(), k) + 2);
    }
  }

  const fs::path home_ = fs::current_path();
  const ScratchFolder folder_{};
  std::string printed_;
};

TEST_F(Split, WritesEachSourceATableAndAChartWhateverTheName) {
  const std::string stem = "회의 \"a\" & 'b' ! $(c) %d";
  fs::rename("duet.wav", stem + ".wav");
  ASSERT_EQ(run({(stem + ".wav").c_str(), "-n", "2", "-o", "new/dir", "--svg", "turns.svg"}), 0)
      << printed_;
  EXPECT_EQ(files_in("new/dir"), (Names{stem + "-0.wav", stem + "-1.wav"}));
  expect_duet("new/dir/" + stem);
  EXPECT_TRUE(mentions(printed_, "%  channel 1    new/dir/" + stem + "-1.wav\n"));
  std::string chart;
  std::getline(std::ifstream("turns.svg"), chart, '\0');
  EXPECT_TRUE(mentions(chart, "회의 &quot;a&quot; &amp; "));
  EXPECT_TRUE(mentions(chart, "<rect x="));
}

TEST_F(Split, WritesOnlyTheSourcesThatItFinds) {
  write_wav("array.wav", {kRate, synthetic_scene(array_layout(2, 5), kRate, 6).mixture});
  ASSERT_EQ(run({"array.wav", "-o", "out"}), 0) << printed_;
  EXPECT_EQ(files_in("out"), (Names{"array-0.wav", "array-1.wav"}));
}

TEST_F(Split, TakesAFilePerMicrophoneOfAnyLength) {
  write_wav("host.wav", {kRate, {duet().mixture[0]}});
  write_wav("guest.wav", {kRate, {Signal(duet().mixture[1].begin(), duet().mixture[1].end() - 3)}});
  ASSERT_EQ(run({"host.wav", "guest.wav", "-n", "2"}), 0) << printed_;
  expect_duet("host");
}

TEST_F(Split, DecodesOtherFormatsAndTheAudioOfAVideo) {
  for (const char* encoder :
       {"audio/x-raw,format=S24_32LE ! flacenc", "opusenc ! oggmux",
        "audio/x-raw,format=U8 ! wavenc",
        "flacenc ! m.  videotestsrc num-buffers=3 ! jpegenc ! matroskamux name=m"}) {
    ASSERT_EQ(Launch(std::string("filesrc location=duet.wav ! wavparse ! audioconvert ! ") +
                     encoder + " ! filesink location=coded")
                  .play(),
              "");
    ASSERT_EQ(run({"coded", "-n", "2", "--force"}), 0) << encoder << printed_;
    EXPECT_GT(fs::file_size("coded-1.wav"), 6 * kRate) << encoder;
  }
}

TEST_F(Split, PassesPropertiesOn) {
  ASSERT_EQ(run({"duet.wav", "-n", "2", "-s", "output=image", "-s", "microphones=<0,1>", "-s",
                 "src_1::offset=0"}),
            0)
      << printed_;
  EXPECT_EQ(read_wav("duet-0.wav").channels.size(), 2);
  for (const char* wrong : {"colour=red", "output=loud", "sources=9", "sources"}) {
    EXPECT_EQ(run({"duet.wav", "--set", wrong}), 2) << wrong;
  }
}

TEST_F(Split, OverwritesNothingUnaskedAndNeverAnInput) {
  std::ofstream("duet-1.wav") << "mine";
  EXPECT_EQ(run({"duet.wav", "-n", "2"}), 1);
  EXPECT_TRUE(mentions(printed_, "--force"));
  EXPECT_EQ(files_in("."), (Names{"duet.wav", "duet-1.wav"}));
  EXPECT_EQ(fs::file_size("duet-1.wav"), 4);
  EXPECT_EQ(run({"duet.wav", "-f", "--svg", "duet.wav"}), 1);
  EXPECT_EQ(run({"duet.wav", "-f", "-n", "2"}), 0);
  expect_duet("duet");
}

TEST_F(Split, ReplacesOnlyRegularFilesEvenWhenForced) {
  fs::create_directory("duet-1.wav");
  EXPECT_EQ(run({"duet.wav", "-f", "-n", "2"}), 1);
  EXPECT_TRUE(mentions(printed_, "duet-1.wav is not a regular file"));
  ASSERT_EQ(mkfifo("pipe", 0600), 0);
  EXPECT_EQ(run({"duet.wav", "-f", "-o", "out", "--svg", "pipe"}), 1);
  EXPECT_TRUE(fs::is_fifo("pipe"));
  EXPECT_EQ(run({"duet.wav", "-f", "-o", "out", "--svg", "out/../out/duet-0.wav"}), 1);
  EXPECT_EQ(files_in("."), (Names{"duet.wav", "duet-1.wav", "pipe", "out"}));
  EXPECT_EQ(files_in("out"), Names{});
}

TEST_F(Split, WritesEverySourceThatModelsAdd) {
  const std::string model = std::string(g_getenv("BSSSEP_TEST_DATA")) + "/voice-v1.bssmodel";
  const Channels second = deinterleave(duet_frames(0, kRate), 2);
  write_wav("mono.wav", {kRate, {second[0]}});
  write_wav("stereo.wav", {kRate, second});
  ASSERT_EQ(run({"mono.wav", "-o", "a", "-s", ("src_0::model=" + model).c_str()}), 0) << printed_;
  EXPECT_EQ(files_in("a"), (Names{"mono-0.wav", "mono-1.wav"}));
  ASSERT_EQ(run({"stereo.wav", "-o", "b", "-s", ("src_2::model=" + model).c_str()}), 0) << printed_;
  EXPECT_EQ(files_in("b"), (Names{"stereo-0.wav", "stereo-1.wav", "stereo-2.wav"}));
}

TEST_F(Split, ExplainsItselfAndWhatItCannotUse) {
  EXPECT_EQ(run({"--help"}), 0);
  EXPECT_TRUE(mentions(printed_, "--output-dir"));
  EXPECT_EQ(run({}), 2);
  std::ofstream("notes.txt") << "This is not a recording of anything at all.\n";
  for (const char* file : {"absent.wav", "notes.txt"}) {
    EXPECT_EQ(run({file}), 1);
    EXPECT_TRUE(mentions(printed_, file));
  }
  ASSERT_EQ(mkfifo("stream", 0600), 0);
  EXPECT_EQ(run({"stream"}), 1);
  EXPECT_TRUE(mentions(printed_, "is a pipe"));
  EXPECT_EQ(run({"duet.wav", "-o", "notes.txt"}), 1);
  EXPECT_TRUE(mentions(printed_, "Cannot make the folder notes.txt"));
  write_wav("mono.wav", {kRate, {duet().mixture[0]}});
  EXPECT_EQ(run({"mono.wav"}), 1);
  EXPECT_TRUE(mentions(printed_, "microphone"));
}

TEST_F(Split, LeavesNothingWhenTheDiskIsFull) {
  const auto limit_file_size = [](gpointer /*data*/) {
    const rlimit limit{100000, 100000};
    setrlimit(RLIMIT_FSIZE, &limit);
  };
  EXPECT_EQ(run({"duet.wav", "-n", "2", "-o", "out"}, limit_file_size), 1);
  EXPECT_EQ(files_in("out"), Names{});
}

TEST_F(Split, LeavesNothingWhenInterrupted) {
  std::vector arguments = {"duet.wav",
                           "-n",
                           "2",
                           "-o",
                           "out",
                           "-s",
                           "ica=natural-gradient",
                           "-s",
                           "iterations=2000000000"};
  GPid child = 0;
  ASSERT_TRUE(g_spawn_async(nullptr, command(arguments), nullptr, G_SPAWN_DO_NOT_REAP_CHILD,
                            nullptr, nullptr, &child, nullptr));
  for (int tries = 0; tries < 3000 && files_in("out").empty(); ++tries) g_usleep(10000);
  kill(child, SIGINT);
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_EQ(WEXITSTATUS(status), 130);
  EXPECT_EQ(files_in("out"), Names{});
}

}  // namespace
}  // namespace bsssep::test
