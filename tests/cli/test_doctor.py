"""The `doctor` command."""

import gaitkeras
from gaitkeras.cli import main


def test_the_doctor_names_what_a_run_would_use(empty_cache, capsys):
    main(["doctor"])
    said = capsys.readouterr().out
    assert all(words in said for words in ("hf://google/vit-base-patch16-224", "beam yes", str(empty_cache)))
    assert ("int8" if gaitkeras.doctor()["GPU"] == "none" else "mixed_float16") in said
    assert not empty_cache.exists()
