# SPDX-License-Identifier: LGPL-2.1-or-later
"""Times a spread of inputs, settings and ways in, each as a whole process on a generated recording.

usage: spread.py BUILD_FOLDER [WORD...]   Only the rows that contain every WORD are run.
If this Python has pyroomacoustics, its AuxIVA is timed on the smaller inputs too.
"""

import os
import struct
import subprocess
import sys
import tempfile
import time
from array import array
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

BUILD = Path(sys.argv[1]).resolve()
SCENE_TOOL = BUILD / "tests/support/scene-tool"
LONGEST_SCENE = 60  # seconds; longer inputs repeat it
ENOUGH_SECONDS = 1.5  # a quicker case is repeated, and its best time counts
BUFFER_SECONDS = {"appsrc 10 ms": 0.01, "appsrc 1 s": 1.0}


@dataclass(frozen=True)
class Case:
    sources: int = 2
    microphones: int = 2
    rate: int = 16000
    seconds: int = 20
    properties: str = ""  # on top of sources=N n-threads=1
    way: str = "gst-launch"
    format: str = "F32"

    def __str__(self) -> str:
        return (f"{self.way} | {self.sources} of {self.microphones} | {self.rate // 1000} kHz {self.format}"
                f" | {self.seconds} s | {self.properties}")

    @property
    def frame_bytes(self) -> int:
        return self.microphones * int(self.format[1:]) // 8

    def scene(self, action: str, *files: Path) -> str:
        size = (self.sources, self.microphones, self.rate, min(self.seconds, LONGEST_SCENE))
        return subprocess.check_output([SCENE_TOOL, action, *map(str, size), *files], text=True).strip()


LINEAR = "refine=none"
LIVE = "latency=10000000"
CASES = [
    *(Case(way=way) for way in ("gst-launch", *BUFFER_SECONDS, "bsssep-split")),
    Case(format="S16"),
    Case(1, 2, 48000, way="bsslearn"),
    *(Case(seconds=seconds, properties=LINEAR) for seconds in (1, 60, 600, 1800)),
    *(Case(n, m, properties=LINEAR) for n, m in ((2, 4), (2, 8), (2, 16), (2, 32), (3, 8), (4, 8), (8, 8))),
    *(Case(rate=rate) for rate in (48000, 96000)),
    *(Case(4, 16, 48000, properties=properties) for properties in (
        "", "output=image", LIVE, f"{LIVE} output=image", f"{LIVE} ica=natural-gradient", f"{LIVE} sources=0")),
    Case(3, 2),
    *(Case(n, n - 1, rate, properties="latency=1000000000") for n, rate in ((3, 16000), (4, 48000))),
    *(Case(3, 4, seconds=300, properties=f"{refine} n-threads={n}".strip()) for refine in ("", LINEAR) for n in (1, 2)),
    *(Case(3, 4, properties=properties) for properties in (
        "", "sources=0", "refine=nmf-em", LINEAR,
        f"{LINEAR} ica=natural-gradient", f"{LINEAR} alignment=adjacent", f"{LINEAR} alignment=none")),
    *(Case(properties=f"latency={ms}000000") for ms in (2, 10, 250, 2000)),
    *(Case(rate=48000, seconds=seconds, properties=LIVE, way="appsrc 10 ms") for seconds in (20, 300)),
]


def write_input(case: Case, path: Path) -> int:
    """Writes the case's WAV file, and gives the size of its header."""
    case.scene("record", path)
    scene_seconds = min(case.seconds, LONGEST_SCENE)
    with path.open("rb") as recorded:
        recorded.seek(-4 * scene_seconds * case.rate * case.microphones, os.SEEK_END)
        samples = recorded.read()
    if case.format == "S16":
        samples = array("h", (round(32767 * x) for x in memoryview(samples).cast("f"))).tobytes()
    size = case.seconds * case.rate * case.frame_bytes
    header = struct.pack("<4sI8sIHHIIHH4sI", b"RIFF", 36 + size, b"WAVEfmt ", 16,
                         1 if case.format == "S16" else 3, case.microphones, case.rate,
                         case.rate * case.frame_bytes, case.frame_bytes, int(case.format[1:]), b"data", size)
    with path.open("wb") as file:
        file.writelines([header] + [samples] * (case.seconds // scene_seconds))
    return len(header)


def command(case: Case) -> list[str]:
    """Reads in.wav, or its samples from standard input, and writes in-0.wav and so on."""
    properties = f"sources={case.sources} n-threads=1 {case.properties}"
    launch = "gst-launch-1.0 -q filesrc location=in.wav ! wavparse !"
    separate = f"bsssep name=s {properties}" + "".join(
        f" s.src_{k} ! queue ! wavenc ! filesink location=in-{k}.wav" for k in range(case.sources))
    if case.way == "bsssep-split":
        return [str(BUILD / "gst/bsssep-split"), "in.wav", *(f"--set={p}" for p in properties.split())]
    if case.way == "bsslearn":
        return f"{launch} bsslearn location=in.bssmodel".split()
    if case.way in BUFFER_SECONDS:
        size = round(BUFFER_SECONDS[case.way] * case.rate) * case.frame_bytes
        caps = f"audio/x-raw,format={case.format}LE,layout=interleaved,rate={case.rate},channels={case.microphones}"
        feed = f"{size} appsrc name=in format=time block=true caps={caps} ! {separate}"
        return [str(BUILD / "tests/benchmarks/appsrc-feed"), *feed.split()]
    return f"{launch} {separate}".split()


def run_once(case: Case, folder: Path, header_size: int) -> float:
    for output in folder.glob("in-*.wav"):
        output.unlink()
    with open(folder / "in.wav", "rb", buffering=0) as samples:
        samples.seek(header_size)
        start = time.perf_counter()
        # A child's peak memory starts at its parent's, so a small program must be the parent.
        subprocess.run(["time", "-o", "usage", "-f", "%M", *command(case)], cwd=folder, check=True,
                       stdin=samples, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start


def lead_over_peer(case: Case, folder: Path, elapsed: float) -> str:
    small = case.seconds * case.rate * case.microphones**2 <= 25e6
    if not (small and 1 < case.sources <= case.microphones and find_spec("pyroomacoustics")):
        return ""
    peer = [sys.executable, Path(__file__).with_name("peer.py"), folder / "in.wav", str(case.sources)]
    return f"{float(subprocess.check_output(peer)) / elapsed:.1f}"


def measure(case: Case, folder: Path) -> str:
    header_size = write_input(case, folder / "in.wav")
    times: list[float] = []
    while sum(times) < ENOUGH_SECONDS:
        times.append(run_once(case, folder, header_size))
    elapsed = min(times)
    mebibytes = int((folder / "usage").read_text()) / 1024
    sdr = "" if case.way == "bsslearn" else case.scene("score", *folder.glob("in-*.wav"))
    return f"{case.seconds / elapsed:.1f} | {lead_over_peer(case, folder, elapsed)} | {mebibytes:.0f} | {sdr}"


def main() -> None:
    os.environ.update(GST_PLUGIN_PATH=str(BUILD / "gst"), GST_REGISTRY=str(BUILD / "registry.bin"),
                      OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    subprocess.run(["gst-inspect-1.0", "bsssep"], check=True, stdout=subprocess.DEVNULL)  # fills the registry
    print("| way in | sources | audio | length | properties | x real time | x AuxIVA | peak MiB | SDR, dB |")
    print("| --- " * 9 + "|")
    for case in CASES:
        if all(word in str(case) for word in sys.argv[2:]):
            with tempfile.TemporaryDirectory() as folder:
                print(f"| {case} | {measure(case, Path(folder))} |", flush=True)


main()
