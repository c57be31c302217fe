"""One clip, saved as cameras and editors save it, gives one walk."""

import os
import shutil
import subprocess

import av
import numpy as np
import pytest
from support import REAL, film, masks, needs_real_data, refusal, tar_gz, vector

import gaitkeras
from gaitkeras.cli import main
from gaitkeras.datasets.filming import write_video
from gaitkeras.media.video import video_frames

pytestmark = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")

H264 = "-c:v libx264 -preset ultrafast -crf 14"
HDR = "zscale=tin=bt709:min=bt709:pin=bt709:t={0}:m=2020_ncl:p=2020:npl=203,format=yuv420p10le"
TITLE = "drawbox=t=fill:c=black:enable=lt(t\\,0.9),drawbox=50:50:90:30:white:fill:enable=lt(t\\,0.9)"
# Each form's file name, and ffmpeg's arguments. The walk starts after a second of empty scene.
FORMS = {
    "trimmed.mp4": "-ss 0.5 -i CLIP -c copy",
    "long sound.mp4": "-i CLIP -f lavfi -i sine=duration=9 -c:v copy",
    "long sound.mkv": "-i CLIP -f lavfi -i sine=duration=9 -c:v copy -c:a aac",
    "late clock.mp4": "-i CLIP -c copy -output_ts_offset 30",
    "late clock.mkv": "-i CLIP -c copy -output_ts_offset 30",
    "704x576.mp4": f"-i CLIP -vf scale=704:576 {H264}",
    "1440x1080.mts": f"-i CLIP -vf scale=1440:1080 {H264}",
    "960x1080.mkv": f"-i CLIP -vf scale=960:1080 {H264}",
    "slow while idle.mp4": f"-i CLIP -vf select=gte(t\\,1)+not(mod(n\\,12)) -fps_mode vfr {H264}",
    "interlaced.ts": f"-i CLIP -vf fps=2*source_fps,interlace -flags +ildct+ilme {H264}",
    "hlg.mov": f"-i CLIP -vf {HDR.format('arib-std-b67')} {H264}",
    "pq.mkv": f"-i CLIP -vf {HDR.format('smpte2084')} {H264}",
    "sixty a second.mp4": f"-i CLIP -vf fps=60 {H264}",
    "titled.mp4": f"-i CLIP -vf {TITLE} {H264}",
    "copy.m2ts": "-i CLIP -c copy",
    "copy.3gp": "-i CLIP -c copy",
    "copy.flv": "-i CLIP -c copy",
    "raw.h264": "-i CLIP -c copy",
    "mpeg2.mpeg": "-i CLIP -c:v mpeg2video -q:v 2",
    "mpeg4.avi": "-i CLIP -c:v mpeg4 -q:v 2",
    "animation.gif": "-i CLIP -filter_complex split[a][b];[a]palettegen[p];[b][p]paletteuse",
}


def ffmpeg(arguments, clip, out):
    given = [str(clip) if word == "CLIP" else word for word in arguments.split()]
    subprocess.run(["ffmpeg", "-v", "error", *given, out], check=True)
    return out


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    walk = np.kron(masks(frames=50)[:, 20:200], np.ones((1, 2, 2), np.uint8))
    drawn = write_video(tmp_path_factory.mktemp("clip") / "drawn.mp4", film(np.concatenate([0 * walk[:25], walk]), 3))
    return ffmpeg("-i CLIP -vf setsar=1 -c:v libx264 -preset veryfast -crf 14", drawn, drawn.with_name("clip.mp4"))


@pytest.fixture(scope="module")
def clean(clip):
    return vector(clip)


@pytest.mark.parametrize("name", FORMS)
def test_each_form_in_a_folder_gives_the_clips_walk(clip, clean, tmp_path, name):
    ffmpeg(FORMS[name], clip, tmp_path / name)
    assert vector(tmp_path) @ clean >= 0.95


@pytest.mark.parametrize("name", ["copy.m2ts", "copy.flv", "late clock.mkv", "raw.h264"])
def test_the_same_frames_in_another_container_give_the_very_same_walk(clip, clean, tmp_path, name):
    """The tracker's waits end exactly on a frame, so the last digit of its time decides when a search is made."""
    copy = ffmpeg(FORMS[name], clip, tmp_path / name)
    with copy.open("rb") as file:
        assert [frame.time for frame in video_frames(file)] == [number / 25 for number in range(75)]
    np.testing.assert_array_equal(vector(copy), clean)


@needs_real_data
@pytest.mark.parametrize(("name", "least"), [("trimmed.mp4", 0.95), ("704x576.mp4", 0.94)])
def test_a_form_of_real_footage_gives_its_walk(tmp_path, name, least):
    """Real masks vary more than drawn ones, and from one processor to another."""
    padded = f"-i CLIP -vf tpad=start_duration=1:start_mode=clone {H264}"
    real = ffmpeg(padded, REAL / "videos/090_001_nm-01.avi", tmp_path / "real.mp4")
    assert vector(ffmpeg(FORMS[name], real, tmp_path / name)) @ vector(real) >= least


@pytest.mark.parametrize(("turn", "degrees"), [("transpose=1", 90), ("transpose=2", -90), ("hflip,vflip", 180)])
def test_a_phones_rotation_is_undone(clip, clean, tmp_path, turn, degrees):
    turned = ffmpeg(f"-i CLIP -vf {turn} {H264}", clip, tmp_path / "turned.mp4")
    with av.open(turned) as source, av.open(tmp_path / "tagged.mp4", "w") as tagged:
        stream = tagged.add_stream_from_template(source.streams.video[0])
        stream.set_display_rotation(degrees)
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                tagged.mux(packet)
    assert vector(tmp_path / "tagged.mp4") @ clean >= 0.95


def test_a_name_that_is_not_utf8_is_read(clip, clean, tmp_path):
    assert vector(shutil.copy(clip, tmp_path / os.fsdecode(b"caf\xe9 %d.mp4"))) @ clean == pytest.approx(1, abs=1e-4)


def test_a_video_in_an_archive_is_read_without_a_temporary_file(clip, clean, tmp_path, monkeypatch):
    (tmp_path / "clips.tar.gz").write_bytes(tar_gz({"clip.mp4": clip.read_bytes()}))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "absent"))
    assert vector(tmp_path / "clips.tar.gz") @ clean == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("rate", [2, 5])
def test_five_frames_a_second_or_fewer_is_refused(clip, tmp_path, rate):
    slow = ffmpeg(f"-i CLIP -vf fps={rate} {H264}", clip, tmp_path / "slow.mp4")
    assert "under 6 frames a second" in refusal(main, "embed", slow, "--out", tmp_path / "out.npz")


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.mp4", "-c copy"), ("b.mp4", "-c copy -movflags faststart"), ("c.mkv", "-c copy"), ("d.avi", "-q:v 2")],
)
def test_a_truncated_file_is_named_as_such(clip, tmp_path, name, options):
    video = ffmpeg(f"-i CLIP {options}", clip, tmp_path / name)
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 3])
    said = refusal(main, "embed", video, "--out", tmp_path / "out.npz")
    assert name in said and "cut short" in said


def test_a_late_fault_keeps_the_walk_before_it_and_says_where_it_was(clip, clean, tmp_path):
    video = ffmpeg("-stream_loop 1 -i CLIP -c copy -movflags faststart", clip, tmp_path / "twice.mp4")
    with av.open(video) as container:
        cut = next(packet.pos for packet in container.demux() if packet.dts * packet.time_base >= 3.5)
    video.write_bytes(video.read_bytes()[:cut])
    with pytest.raises(gaitkeras.IncompleteResults, match=r"cut short, at 3\.\d of 6\.0 seconds") as raised:
        gaitkeras.embed(video)
    assert [found.vector @ clean >= 0.99 for found in raised.value.results] == [True]


def test_a_playlist_is_not_followed_to_another_file(clip, tmp_path):
    shutil.copy(clip, tmp_path / "other.mp4")
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    assert "not a video" in refusal(main, "embed", tmp_path / "list.mp4", "--out", tmp_path / "out.npz")


def test_a_file_of_an_unknown_kind_is_counted_and_notes_are_not(clip, tmp_path):
    for name in ("Ann/a.mp4", "Ann/b.heic", "Ann/notes.txt", "LICENSE"):
        (tmp_path / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(clip, tmp_path / "source" / name)
    with pytest.raises(gaitkeras.IncompleteResults) as raised:
        gaitkeras.embed(tmp_path / "source")
    assert (len(raised.value.results), [fault.path[-6:] for fault in raised.value.faults]) == (1, ["b.heic"])
