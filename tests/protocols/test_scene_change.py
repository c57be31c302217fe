from itertools import product

from experiments.scene_change import splits
from gaitkeras import Walk
from gaitkeras.evaluation.splits import frames_table, shares_walks


def test_each_split_keeps_more_apart_than_the_last():
    walks = [Walk(*label, 0) for label in product("ab", ("d1", "d2", "d3"), range(4))]
    by_frame, by_walk, by_scene = splits(frames_table(walks, 6), 0)
    assert shares_walks(by_frame.train, by_frame.tests["test"])
    assert not shares_walks(by_walk.train, by_walk.tests["test"])
    assert [set(rows["condition"]) for rows in (by_scene.train, *by_scene.tests.values())] == [{"d1"}, {"d2"}, {"d3"}]
