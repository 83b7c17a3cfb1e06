# SPDX-License-Identifier: LGPL-2.1-or-later
"""Separates two talkers from raw stereo (32-bit float, 16 kHz) on standard input into talker-0.f32
and talker-1.f32, and prints who speaks when. Give --file if the input is a recording."""

import sys
import threading
from contextlib import ExitStack
from typing import BinaryIO

import gi

gi.require_version("Gst", "1.0")
from gi.repository import Gst

RATE = 16000
FRAME_BYTES = 2 * 4
PIPELINE = f"""
    appsrc name=in format=time block=true
        caps=audio/x-raw,format=F32LE,layout=interleaved,rate={RATE},channels=2
    ! bsssep name=s sources=2 post-messages=true interval=500000000
    s.src_0 ! queue ! appsink name=talker-0 sync=false emit-signals=true
    s.src_1 ! queue ! appsink name=talker-1 sync=false emit-signals=true
"""


def feed(source: Gst.Element) -> None:
    position = 0
    while data := sys.stdin.buffer.read(RATE // 100 * FRAME_BYTES):
        buffer = Gst.Buffer.new_wrapped(data)
        buffer.pts = position * Gst.SECOND // RATE
        if source.emit("push-buffer", buffer) != Gst.FlowReturn.OK:
            return
        position += len(data) // FRAME_BYTES
    source.emit("end-of-stream")


def save_sample(sink: Gst.Element, file: BinaryIO) -> Gst.FlowReturn:
    """Runs on the sink's own thread."""
    buffer = sink.emit("pull-sample").get_buffer()
    file.write(buffer.extract_dup(0, buffer.get_size()))
    return Gst.FlowReturn.OK


def print_talkers(bus: Gst.Bus) -> None:
    """Returns at the end of the stream."""
    while (message := bus.timed_pop(Gst.CLOCK_TIME_NONE)).type != Gst.MessageType.EOS:
        if message.type == Gst.MessageType.ERROR:
            sys.exit(message.parse_error()[0].message)
        if message.has_name("bsssep-level"):
            level = message.get_structure()
            if level.get_value("active"):
                print(f"{level.get_value('timestamp') / Gst.SECOND:.1f} s: talker {level.get_value('source')}")


def main() -> None:
    Gst.init(None)
    pipeline = Gst.parse_launch(PIPELINE)
    source = pipeline.get_by_name("in")
    source.set_property("is-live", "--file" not in sys.argv)
    with ExitStack() as stack:
        for name in ("talker-0", "talker-1"):
            file = stack.enter_context(open(f"{name}.f32", "wb"))
            pipeline.get_by_name(name).connect("new-sample", save_sample, file)
        stack.callback(pipeline.set_state, Gst.State.NULL)
        pipeline.set_state(Gst.State.PLAYING)
        threading.Thread(target=feed, args=(source,), daemon=True).start()
        print_talkers(pipeline.get_bus())


if __name__ == "__main__":
    main()
