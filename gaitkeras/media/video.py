"""Video files, read as a player shows them: by their own timestamps, upright, and with square pixels."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import cache, partial
from typing import Any, BinaryIO

import av
import av.filter
import cv2
import numpy as np
from av.video.reformatter import ColorTrc, VideoReformatter

from gaitkeras.errors import GaitError
from gaitkeras.media.frames import FRAME_RATE, MAX_VIDEO_FRAMES, Frame, check_area, check_length

# FFmpeg also knows playlists, which would make it open other files and addresses.
CONTAINERS = "mov,matroska,avi,mpegts,mpeg,mpegvideo,flv,asf,ogg,gif,h264,hevc,m4v,mjpeg,dv,mxf,yuv4mpegpipe,ivf,nut"
# Larger frames are scaled down to this many pixels, which leaves the smallest person found 90 rows.
WORKING_PIXELS = 1920 * 1080
# A file may end this many seconds before its header says, since headers round and count the last frame's duration.
END_SLACK = 0.3
# Each of a decoder's threads delays the picture by a frame, so a live source gets at most this many.
LIVE_THREADS = 3
# HDR puts a white shirt at this many nits, and at this share of HLG's scene light.
PQ_WHITE, HLG_WHITE = 203, 0.265


class Damage(GaitError):
    """A fault that is found once all the frames that can be read have been given."""


def video_frames(file: BinaryIO) -> Iterator[Frame]:
    """Yield every frame. If some were damaged or missing, raise `Damage` after the last, to say where."""
    options = {"format_whitelist": CONTAINERS, "protocol_whitelist": "none"}
    try:
        container = av.open(file, "r", container_options=options)
    except (av.FFmpegError, OSError) as error:
        raise GaitError("not a video that can be opened: if it is one, it is cut short or damaged") from error
    with container:
        decoder = Decoder(container)
        check_length(decoder.stream.frames, MAX_VIDEO_FRAMES)
        for frame in decoder.frames():
            check_length(frame.index + 1, MAX_VIDEO_FRAMES)
            yield frame


class Decoder:
    """Reads the first picture of an open file or stream."""

    def __init__(self, container: Any, is_live: bool = False) -> None:
        streams = [one for one in container.streams.video if not one.disposition & av.stream.Disposition.attached_pic]
        if not streams or streams[0].codec_context is None:
            raise GaitError("it holds no picture that can be decoded: give a video")
        stream, codec = streams[0], streams[0].codec_context
        check_area(codec.width * codec.height)
        threads = cv2.getNumThreads()
        codec.thread_type, codec.thread_count = "AUTO", min(threads, LIVE_THREADS) if is_live else threads
        self.container, self.stream = container, stream
        self.interval = 1 / float(stream.guessed_rate or FRAME_RATE)
        # The last frame's time from the first, and the time that any stream has reached on the file's own clock.
        self.time = self.reached = 0.0
        self.has_started = False
        self.damaged_at: float | None = None

    def frames(self) -> Iterator[Frame]:
        view, last_stamp = None, math.nan
        for index, decoded in enumerate(_deinterlaced(self._decoded())):
            view = view or _View(decoded, self.stream.sample_aspect_ratio)
            stamp = math.nan if decoded.time is None else decoded.time
            if index:
                # Raw streams have no timestamps, and those of joined recordings start again.
                self.time += stamp - last_stamp if stamp > last_stamp else self.interval
            last_stamp = stamp
            # Each container counts time in its own units. Rounded, they agree on when a tracker's waits run out.
            yield Frame(index, round(self.time, 6), view.stored_size, partial(view.image, decoded))
        promised = self._promised_end()
        if promised - self.reached > END_SLACK + self.interval:
            raise Damage(f"the video is cut short, at {self.reached:.1f} of {promised:.1f} seconds: get the file again")
        if self.damaged_at is not None:
            raise Damage(f"the video is damaged or cut short at {self.damaged_at:.1f} seconds: get the file again")

    def _decoded(self) -> Iterator[av.VideoFrame]:
        for packet in self._packets():
            try:
                frames = self.stream.decode(packet)
            except av.FFmpegError:
                self._note_damage()
                continue
            for frame in frames:
                if frame.is_corrupt or frame.decode_error_flags:
                    self._note_damage()
                else:
                    self.has_started = True
                    yield frame

    def _packets(self) -> Iterator[Any]:
        try:
            for packet in self.container.demux():
                if (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
                    self.reached = max(self.reached, float((stamp + (packet.duration or 0)) * packet.time_base))
                if packet.stream_index == self.stream.index and packet.size:
                    yield packet
        except av.FFmpegError:
            self._note_damage()
        yield None  # This asks the decoder for the frames that it still holds.

    def _note_damage(self) -> None:
        # A clip that was cut from a longer one may open on frames that need earlier ones.
        if self.has_started and self.damaged_at is None:
            self.damaged_at = self.time

    def _promised_end(self) -> float:
        """Return the length that the header states, or 0 for the formats whose length FFmpeg only estimates."""
        name = self.container.format.name.partition(",")[0]
        if name == "avi":
            return float(self.stream.frames * self.stream.time_base)
        return (self.container.duration or 0) / av.time_base if name in ("mov", "matroska", "flv", "asf") else 0


def _deinterlaced(frames: Iterable[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    graph: Any = None
    for frame in frames:
        if graph is None and frame.interlaced_frame:
            graph = av.filter.Graph()
            base = frame.time_base or Fraction(1, FRAME_RATE)
            source = graph.add_buffer(width=frame.width, height=frame.height, format=frame.format, time_base=base)
            graph.link_nodes(source, graph.add("bwdif", "mode=send_frame:deint=interlaced"), graph.add("buffersink"))
            graph.configure()
        yield from [frame] if graph is None else _filtered(graph, frame)
    if graph is not None:
        yield from _filtered(graph, None)


def _filtered(graph: Any, frame: av.VideoFrame | None) -> Iterator[av.VideoFrame]:
    graph.push(frame)
    while True:
        try:
            yield graph.pull()
        except av.BlockingIOError, av.EOFError:
            return


class _View:
    """How a stream's frames are shown, as its first frame says."""

    def __init__(self, first: av.VideoFrame, pixel_aspect: Fraction | None) -> None:
        check_area(first.width * first.height)
        width = first.width * float(pixel_aspect or 1)
        scale = min(1, math.sqrt(WORKING_PIXELS / (width * first.height)))
        self.size = max(round(width * scale), 1), max(round(first.height * scale), 1)
        matrix = first.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
        self.is_turned = abs(b) > abs(a)
        self.flips = (b < 0, c < 0) if self.is_turned else (d < 0, a < 0)
        self.stored_size = (first.height, first.width) if self.is_turned else (first.width, first.height)
        self.reformatter = VideoReformatter()

    def image(self, frame: av.VideoFrame) -> np.ndarray:
        image: np.ndarray = self.reformatter.reformat(frame, *self.size, "bgr24", threads=1).to_ndarray()
        if frame.color_trc in (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67):
            image = cv2.LUT(image, _tone_curve(frame.color_trc))
        if self.is_turned:
            image = cv2.transpose(image)
        for axis in np.flatnonzero(self.flips).tolist():
            image = cv2.flip(image, axis)
        return image


@cache
def _tone_curve(transfer: int) -> np.ndarray:
    """Map an HDR signal to an ordinary one, by the curves of ITU-R BT.2100."""
    signal = np.linspace(0, 1, 256)
    if transfer == ColorTrc.SMPTE2084:
        root = signal ** (1 / 78.84375)
        light = 10_000 / PQ_WHITE * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593018)
    else:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = (np.where(signal <= 0.5, signal**2 / 3, bright) / HLG_WHITE) ** 1.2
    # Highlights are rolled off rather than clipped, so that sunlit clothes keep their edges.
    return np.asarray(255 * (light / (1 + light**3) ** (1 / 3)) ** (1 / 2.4)).round().astype(np.uint8)


@contextmanager
def h264_writer(file: BinaryIO) -> Iterator[Any]:
    """Yield a function that adds a BGR image at a time in seconds to an MP4 file, which browsers play."""
    with av.open(file, "w", "mp4") as container:
        stream: Any = container.add_stream("libx264", FRAME_RATE, {"preset": "veryfast", "crf": "20"})
        stream.time_base = stream.codec_context.time_base = Fraction(1, 90_000)

        def write(image: np.ndarray, time: float) -> None:
            if not stream.codec_context.is_open:
                # Its colour planes are half the size, so both sides must be even.
                stream.codec_context.height, stream.codec_context.width = (side + side % 2 for side in image.shape[:2])
            frame = av.VideoFrame.from_ndarray(image, "bgr24")
            frame.pts, frame.time_base = round(time * 90_000), Fraction(1, 90_000)
            container.mux(stream.encode(frame))

        yield write
        container.mux(stream.encode())
