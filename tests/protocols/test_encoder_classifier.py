"""The walk encoder in the paper's protocols."""

import numpy as np
import pandas as pd
from support import refusal

import gaitkeras
from experiments import angle_sweep, frontal_view


def test_a_protocol_trains_the_encoder_and_its_saved_model_gives_the_runs_answers(data, walkers, tmp_path):
    results = frontal_view.PROTOCOL.run(data=data, model="encoder", views=[90], epochs=8, batch_size=6, out=tmp_path)
    table = results.table.set_index("test_set")
    assert (table["training"] == "from scratch").all() and (table["test_accuracy"] == table["walk_accuracy"]).all()
    assert table.loc["NM", "train_accuracy"] == 100
    rows = pd.read_csv(tmp_path / "view-090/predictions.csv", dtype=str).query("frame == '0'")
    folders = [walkers / f"{row.subject}/{row.condition}-0{row.take}/090" for row in rows.itertuples()]
    answers = gaitkeras.predict(tmp_path / "view-090/saved_model", *folders)
    assert [answer.label for answer in answers] == rows["predicted"].tolist()
    chances = [answer.probabilities[answer.label] for answer in answers]
    np.testing.assert_allclose(chances, rows["probability"].astype(float), atol=0.01)


def test_the_encoder_refuses_what_it_cannot_honour(data):
    sweep = [angle_sweep.PROTOCOL.main, "--data", data, "--model", "encoder", "--views", 0]
    assert "split by walk" in refusal(*sweep, "--split-by", "frame")
    assert "from scratch" in refusal(*sweep, "--finetune", 1)
