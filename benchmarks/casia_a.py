"""The encoder on another camera, which nothing was trained on.

    python -m benchmarks.casia_a FOLDER [--model MODEL...]

FOLDER holds CASIA-A's silhouettes, as `fyc/00_1/*.png`. Takes 1 and 2 are the gallery, and 3 and 4 the probes.
"""

from pathlib import Path

from benchmarks.strangers import by_gallery_size
from gaitkeras._support.command import Parser, command
from gaitkeras.datasets.small_sets import SmallSet
from gaitkeras.encoder.embedder import load_embedder
from gaitkeras.evaluation.calibration import Scene
from gaitkeras.packaging.scenes import casia_a_scenes

SIZES, DRAWS = (1, 2, 3, 5, 10, 15, 19), 100


def is_nearest_right(scene: Scene) -> list[bool]:
    """Tell for each probe whether its nearest enrolled walk is its own person's."""
    return (scene.enrolled_people[(scene.probes @ scene.enrolled.T).argmax(1)] == scene.probe_people).tolist()


def main() -> None:
    parser = Parser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--model", nargs="+", default=["packaged"])
    given = parser.parse_args()
    with command():
        data = SmallSet.casia_a(given.folder)
        for model in given.model:
            scenes = casia_a_scenes(data, embed := load_embedder(model, threads=1))
            right = [one for (kind, _), scene in scenes.items() if kind == "plain" for one in is_nearest_right(scene)]
            print(f"{model}: {right.count(False)} errors in {len(right)} probes")
            print(by_gallery_size(scenes, embed.calibration, SIZES, DRAWS).round(1).to_string())


if __name__ == "__main__":
    main()
