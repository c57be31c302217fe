"""Recognition leaves nothing but its own private files, and needs no network."""

import os
import pickle
import shutil
import subprocess
import sys

import pytest
from support import aligned


@pytest.fixture
def as_new_user(tmp_path):
    """Run Python in an empty home folder, and in a namespace without a network if this machine allows one."""
    offline = ["unshare", "--map-root-user", "--net"]
    if not shutil.which("unshare") or subprocess.run([*offline, "true"], capture_output=True).returncode:
        offline = []
    home = tmp_path / "home"
    home.mkdir()
    # Nothing else is inherited: this process has turned telemetry off, and libraries do the same when they see CI.
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "TMPDIR": str(home)}
    for take in (1, 2):
        (tmp_path / f"{take}.pkl").write_bytes(pickle.dumps(aligned(0, take)))

    def run(*arguments):
        command = [*offline, sys.executable, *arguments]
        return subprocess.check_output(command, cwd=home, env=environment, text=True, umask=0o022)

    return run


def modes(folder):
    return {path.relative_to(folder).as_posix(): path.stat().st_mode & 0o777 for path in folder.rglob("*")}


def test_commands_leave_only_the_private_gallery(as_new_user, tmp_path):
    as_new_user("-m", "gaitkeras", "enroll", "Ann", "../1.pkl", "--gallery", "people.db")
    assert as_new_user("-m", "gaitkeras", "identify", "../2.pkl", "--gallery", "people.db").split("\t")[2] == "Ann"
    assert modes(tmp_path / "home") == {"people.db": 0o600}


def test_python_and_its_workers_leave_nothing(as_new_user, tmp_path):
    worker = "subprocess.check_call([sys.executable, '-c', 'import onnxruntime'])"
    code = f"import gaitkeras, subprocess, sys; print(len(gaitkeras.embed('../1.pkl'))); {worker}"
    assert as_new_user("-c", code) == "1\n"
    assert modes(tmp_path / "home") == {}


def test_a_runtime_that_was_loaded_first_is_told_to_stop_its_events(as_new_user):
    runtime = "types.SimpleNamespace(disable_telemetry_events=lambda: print('stopped'))"
    code = f"import sys, types; sys.modules['onnxruntime'] = {runtime}; import gaitkeras"
    assert as_new_user("-c", code) == "stopped\n"
