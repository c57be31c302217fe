"""A run's identity, and the folder that belongs to it."""

import pytest

from gaitkeras._support.files import digest
from gaitkeras.errors import GaitError
from gaitkeras.training.run_folder import RunIdentity, stored_settings

OLD = RunIdentity("sweep", {"lr": 0.1})


def with_dropout(share):
    return RunIdentity("sweep", {"lr": 0.1, "dropout": share}, {"dropout": 0.0})


@pytest.fixture
def old_run(tmp_path):
    with OLD.claim(tmp_path / "run"):
        return tmp_path / "run"


def test_a_new_setting_at_its_default_keeps_the_folders_name():
    name = f"runs/sweep-synthetic-{digest({'protocol': 'sweep', 'lr': 0.1})[:6]}"
    assert with_dropout(0.0).folder(None, "sweep", synthetic=True).as_posix() == name
    assert with_dropout(0.5).folder(None, "sweep", synthetic=True).as_posix() != name


def test_a_new_setting_at_its_default_resumes_an_older_run(old_run):
    with with_dropout(0.0).claim(old_run):
        assert stored_settings(old_run) == {"protocol": "sweep", "lr": 0.1}


def test_a_new_setting_at_another_value_is_refused_there(old_run):
    with pytest.raises(GaitError, match="dropout 0.0, not 0.5"), with_dropout(0.5).claim(old_run):
        pass


def test_a_folder_has_one_process_at_a_time(old_run):
    with OLD.claim(old_run), pytest.raises(GaitError, match="another process"), OLD.claim(old_run):
        pass


def test_a_new_folder_is_its_owners_alone(old_run):
    assert old_run.stat().st_mode & 0o777 == 0o700
