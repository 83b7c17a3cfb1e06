# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs the commands that the README and the manual print, and the example programs.

usage: docs_test.py SCENE_TOOL COMPILED_C_EXAMPLE, with bsssep-split and the plugin on their paths.
"""

import re
import socket
import subprocess
import sys
import tempfile
import unittest
from contextlib import ExitStack
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SCENE_TOOL, C_EXAMPLE = (str(Path(argument).resolve()) for argument in sys.argv[1:3])
OUR_COMMANDS = re.compile(r"^\s*(\w+=\S+ )*(\S*/)?(gst-launch-1\.0|gst-inspect-1\.0|bsssep-split) ", re.M)
PROPERTIES = r"(?: +[\w-]+=\S+)*"
TEST_SOUND = "audiotestsrc is-live=true wave=pink-noise num-buffers=50"

# The files that the docs may read: talkers and microphones.
RECORDINGS = {
    "array.wav": (2, 6),
    "guest.wav": (2, 1),
    "host.wav": (1, 1),
    "interview.mkv": (2, 2),
    "meeting.flac": (3, 4),
    "meeting.wav": (2, 2),
    "podcast.wav": (2, 2),
    "solo-drums.flac": (1, 2),
    "solo-keys.flac": (2, 2),
    "solo-vocals.flac": (1, 1),
    "song.flac": (3, 2),
    "three-talkers.wav": (3, 3),
}
ENCODERS = {
    ".flac": "audioconvert ! audio/x-raw,format=S16LE ! flacenc",
    ".mkv": "audioconvert ! flacenc ! queue ! mux. "
            "videotestsrc num-buffers=120 ! jpegenc ! queue ! matroskamux name=mux",
    ".wav": "wavenc",
}
MODELS = ("vocals", "drums", "keys")


def shell(script: str, folder: Path) -> str:
    result = subprocess.run(["bash", "-ec", script], cwd=folder, text=True, timeout=120, check=False,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if result.returncode != 0 or re.search("WARNING|CRITICAL", result.stdout):
        raise AssertionError(f"{script}\n{result.stdout[-2000:]}")
    return result.stdout


def make_recordings(folder: Path) -> None:
    for name, (talkers, microphones) in RECORDINGS.items():
        suffix = Path(name).suffix
        shell(f"'{SCENE_TOOL}' record {talkers} {microphones} 16000 4 scene", folder)
        if suffix == ".wav":
            (folder / "scene").rename(folder / name)
        else:
            shell(f"gst-launch-1.0 filesrc location=scene ! wavparse ! {ENCODERS[suffix]}"
                  f" ! filesink location={name} && rm scene", folder)
    for name in MODELS:
        shell(f"gst-launch-1.0 filesrc location=solo-{name}.flac ! decodebin"
              f" ! bsslearn iterations=10 location={name}.bssmodel", folder)


def scripts(page: Path) -> list[str]:
    """Each shell block that has one of our commands, less its lines that build or install."""
    found = []
    for block in re.findall(r"^```(?:sh|bash)\n(.*?)^```", page.read_text(), re.M | re.S):
        lines = block.replace("\\\n", " ").splitlines()
        script = "\n".join(line for line in lines if OUR_COMMANDS.match(line) or re.match("for |done", line))
        if OUR_COMMANDS.search(script):
            found.append(OUR_COMMANDS.sub(r"\3 ", script))
    return found


def without_devices(script: str, receivers: list[socket.socket], stack: ExitStack) -> str:
    """Devices become test sources and files. What is sent goes to new `receivers` on loopback."""

    def send_to_us(_: re.Match[str]) -> str:
        receivers.append(stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)))
        receivers[-1].bind(("127.0.0.1", 0))
        receivers[-1].settimeout(5)
        return f"udpsink host=127.0.0.1 port={receivers[-1].getsockname()[1]}"

    stand_ins = {
        "pulsesrc|alsasrc|pipewiresrc|autoaudiosrc": TEST_SOUND,
        "v4l2src|autovideosrc": "videotestsrc is-live=true num-buffers=30",
        "udpsrc": f"{TEST_SOUND} ! opusenc ! rtpopuspay",
        "pulsesink|alsasink|autoaudiosink": lambda sink: f"filesink sync=true location=heard-{sink.start()}",
        "autovideosink": "filesink sync=true location=seen",
        "udpsink": send_to_us,
    }
    for names, stand_in in stand_ins.items():
        script = re.sub(rf"\b(?:{names})\b{PROPERTIES}", stand_in, script)
    return script


class Docs(unittest.TestCase):
    def folder(self) -> Path:
        return Path(self.enterContext(tempfile.TemporaryDirectory()))

    def check_script(self, script: str, recordings: Path) -> None:
        folder = self.folder()
        shell(f"cp '{recordings}'/* .", folder)
        before = {file: file.stat().st_mtime_ns for file in folder.iterdir()}
        receivers: list[socket.socket] = []
        with ExitStack() as stack:
            script = without_devices(script, receivers, stack)
            printed = shell(script, folder)
            streams = [{receiver.recv(2048)[8:12] for _ in range(50)} for receiver in receivers]
        self.assertEqual(len(set().union(*streams)), len(receivers), "each has one SSRC of its own")
        written = {file for file in folder.rglob("*") if file.is_file() and before.get(file) != file.stat().st_mtime_ns}
        self.assertLessEqual({folder / name for name in re.findall(r"filesink[^!]* location=(\S+)", script)}, written)
        self.assertTrue(written or receivers or "Element Properties" in printed or "features" in printed)
        for file in written:
            self.assertGreater(file.stat().st_size, 200, file.name)

    def test_every_printed_command_runs(self) -> None:
        recordings = self.folder()
        make_recordings(recordings)
        pages = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
        found = [(page.name, script) for page in pages for script in scripts(page)]
        self.assertGreater(len(found), 15)
        for page, script in found:
            with self.subTest(page=page, script=script):
                self.check_script(script, recordings)

    def check_example(self, program: str) -> None:
        folder = self.folder()
        scene = "2 2 16000 12"
        shell(f"'{SCENE_TOOL}' record {scene} call.wav; tail -c {12 * 16000 * 8} call.wav > call.f32", folder)
        shell(f"{program} < call.f32", folder)
        self.assertEqual([file.stat().st_size for file in folder.glob("talker-*")], [12 * 16000 * 4] * 2)
        printed = shell(f"{program} --file < call.f32", folder)
        for k in range(2):
            self.assertIn(f"s: talker {k}", printed)
            shell(f"gst-launch-1.0 filesrc location=talker-{k}.f32 ! rawaudioparse pcm-format=f32le"
                  f" sample-rate=16000 num-channels=1 ! wavenc ! filesink location={k}.wav", folder)
        self.assertGreater(float(shell(f"'{SCENE_TOOL}' score {scene} 0.wav 1.wav", folder)), 8)

    def test_the_c_example_separates(self) -> None:
        self.check_example(f"'{C_EXAMPLE}'")

    def test_the_python_example_separates(self) -> None:
        self.check_example(f"'{sys.executable}' '{ROOT}/docs/examples/embed.py'")


unittest.main(argv=sys.argv[:1], verbosity=2)
