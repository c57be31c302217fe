"""`identify` on drawn video, with `--render`."""

import signal
import subprocess
import sys

import av
import numpy as np
import pytest
from support import ROOT, beside_somebody_still, masks, refusal

import gaitkeras
from gaitkeras.cli import main
from gaitkeras.datasets.filming import film, write_video
from gaitkeras.recognition.rendering import NAMED, UNUSABLE

NAMES = ["Zoë O'Neil", "李明", "=1+1"]
WITHOUT_TENSORFLOW = "import sys; sys.modules['tensorflow'] = sys.modules['keras'] = None; import gaitkeras.__main__"
KILLED_WHILE_DRAWING = """
import itertools, os, signal
from gaitkeras.recognition import rendering
marks = itertools.count()
rendering._draw = lambda *_: next(marks) == 60 and os.kill(os.getpid(), signal.SIGKILL)
import gaitkeras.__main__
"""


@pytest.fixture(scope="module")
def identify(tmp_path_factory):
    """The arguments that identify the second person, who walks beside somebody who stands still."""
    folder = tmp_path_factory.mktemp("videos")
    for person, name in enumerate(NAMES):
        gaitkeras.enroll(name, write_video(folder / "a.mp4", film(masks(person, frames=40), 3)), gallery=folder / "g")
    hall = write_video(folder / "hall.mp4", beside_somebody_still(masks(1, frames=40, take=2)))
    return ["identify", hall, "--gallery", folder / "g"]


def test_video_goes_to_a_name_and_a_private_h264_rendering_without_tensorflow(identify, tmp_path):
    command = [sys.executable, "-c", WITHOUT_TENSORFLOW, *identify, "--render", tmp_path / "out.mp4"]
    assert subprocess.check_output(command, cwd=ROOT).decode().split("\t")[2] == "李明"
    assert (tmp_path / "out.mp4").stat().st_mode & 0o777 == 0o600
    with av.open(tmp_path / "out.mp4") as rendered:
        codec, frames = rendered.streams.video[0].codec_context.name, list(rendered.decode(video=0))
    assert (codec, frames[0].format.name, len(frames), frames[-1].time) == ("h264", "yuv420p", 40, 39 / 25)
    walker, stander = np.hsplit(frames[20].to_ndarray(format="bgr24").astype(int), 2)
    assert (np.abs(walker - NAMED).max(-1) < 20).sum() > 300
    assert (np.abs(stander - UNUSABLE).max(-1) < 8).sum() > 300


def test_a_rendering_replaces_no_file(identify):
    assert "already exists" in refusal(main, *identify, "--render", identify[1])


def test_a_killed_rendering_leaves_no_video_behind(identify, tmp_path):
    command = [sys.executable, "-c", KILLED_WHILE_DRAWING, *identify, "--render", tmp_path / "out.mp4"]
    assert subprocess.run(command, cwd=ROOT, capture_output=True).returncode == -signal.SIGKILL
    assert not list(tmp_path.iterdir())
