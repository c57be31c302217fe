"""The pictures of a run, as PNG files."""

import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gaitkeras._support.files import staged

CURVES = "curves.png"
CONFUSION = "confusion.png"
ATTENTION = "attention.png"
ACCURACY = "accuracy.png"
SYNTHETIC_STAMP = "SYNTHETIC walkers. SYNTHETIC.txt or the report says how to get the real data."
# A confusion matrix names and numbers every cell if it has at most this many classes.
MAX_NAMED_CLASSES = 6
# A walk is drawn as this many of its silhouettes.
SHOWN_FRAMES = 7
# The width and height of one picture, in inches.
PANEL = (5.4, 4.2)


@contextmanager
def _figure(path: Path, size: tuple[float, float], synthetic: bool) -> Iterator[Figure]:
    # Users' names are never read as mathematics.
    style = matplotlib.rc_context({"text.parse_math": False, "font.size": 11, "axes.titlesize": 11})
    with style, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # A letter that the font lacks is drawn as a box.
        figure = Figure(size, dpi=100, layout="constrained")
        yield figure
        if synthetic:
            figure.suptitle(SYNTHETIC_STAMP, color="firebrick", fontsize=9, wrap=True)
        with staged(path) as scratch:
            figure.savefig(scratch)


def curves(history: pd.DataFrame, folder: Path, synthetic: bool) -> None:
    with _figure(folder / CURVES, PANEL, synthetic) as figure:
        train = history.drop_duplicates("epoch")
        marker = "." if len(train) <= 20 else None
        for axes, metric in zip(figure.subplots(2, sharex=True), ("accuracy", "loss"), strict=True):
            axes.plot(train["epoch"], train[f"train_{metric}"], label="train", color="0.4", marker=marker)
            for name, rows in history.groupby("test_set", sort=False):
                axes.plot(rows["epoch"], rows[f"test_{metric}"], label=name, marker=marker, linewidth=1)
            axes.set_ylabel("accuracy, %" if metric == "accuracy" else "loss")
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
            axes.grid(alpha=0.3)
        axes.set_xlabel("epoch")
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)


def confusion(tested: pd.DataFrame, classes: Sequence[str], folder: Path, synthetic: bool) -> None:
    sets = tested.groupby("set", sort=False)
    with _figure(folder / CONFUSION, PANEL, synthetic) as figure:
        side = math.ceil(math.sqrt(len(sets)))
        panels = [figure.add_subplot(math.ceil(len(sets) / side), side, place + 1) for place in range(len(sets))]
        for axes, (name, rows) in zip(panels, sets, strict=True):
            shares = 100 * pd.crosstab(rows["label"], rows["predicted"], normalize="index")
            cells = shares.reindex(index=classes, columns=classes, fill_value=0).to_numpy()
            image = axes.imshow(cells, cmap="Blues", vmin=0, vmax=100, interpolation="nearest")
            axes.set(title=name, xlabel="answer", ylabel="truth")
            named = range(0, len(classes), 1 if len(classes) <= MAX_NAMED_CLASSES else math.ceil(len(classes) / 3))
            axes.set_xticks(named, [classes[index] for index in named])
            axes.set_yticks(named, [classes[index] for index in named])
            for (row, column), share in np.ndenumerate(cells) if len(classes) <= MAX_NAMED_CLASSES else ():
                axes.text(column, row, f"{share:.0f}", ha="center", va="center", color="w" if share > 55 else "k")
        figure.colorbar(image, ax=panels, label="% of the true class's frames", shrink=0.8)


def attention(frames: np.ndarray, maps: np.ndarray, captions: Sequence[str], folder: Path, synthetic: bool) -> None:
    with _figure(folder / ATTENTION, PANEL, synthetic) as figure:
        panels = figure.subplots(2, len(frames), squeeze=False)
        # A ViT may read only the middle columns.
        margin = (1 - maps.shape[2] / maps.shape[1]) / 2
        for (above, below), frame, weights, caption in zip(panels.T, frames, maps, captions, strict=True):
            above.set_title(caption, fontsize=10)
            for axes in (above, below):
                axes.imshow(frame, extent=(0, 1, 0, 1))
                axes.set_axis_off()
            # A few background tokens draw outsize attention in every ViT; they would wash out the rest.
            below.imshow(
                weights,
                cmap="inferno",
                alpha=0.75,
                extent=(margin, 1 - margin, 0, 1),
                interpolation="bicubic",
                vmax=np.percentile(weights, 98),
            )
            below.set_xlim(0, 1)


def accuracy_bars(rows: pd.DataFrame, path: Path, synthetic: bool) -> None:
    """Draw our accuracies, averaged over seeds, for each view and test set."""
    with _figure(path, (7, 3.4), synthetic) as figure:
        axes = figure.subplots()
        means = rows.groupby(["fit", "view", "test_set"], sort=False).mean(numeric_only=True)
        places = np.arange(len(means))
        for shift, metric, label in ((-0.18, "test_accuracy", "per frame"), (0.18, "walk_accuracy", "per walk")):
            middle = means[metric]
            reach = np.maximum(0, [middle - means[f"{metric}_low"], means[f"{metric}_high"] - middle])
            axes.bar(places + shift, middle, 0.34, yerr=reach, capsize=3, label=label)
        axes.hlines(means["majority_baseline"], places - 0.42, places + 0.42, "k", "dashed", label="majority class")
        axes.set_xticks(places, [f"{view}°" + (f" {name}" if name != "test" else "") for _, view, name in means.index])
        axes.set(ylim=(0, 102), xlim=(-0.8, len(means) - 0.2), ylabel="test accuracy, %")
        figure.legend(loc="outside lower center", ncols=3, frameon=False)


def view_grid(grid: pd.DataFrame, title: str, place: str, path: Path, synthetic: bool) -> None:
    with _figure(path, PANEL, synthetic) as figure:
        axes = figure.subplots()
        image = axes.imshow(grid, cmap="viridis", vmin=min(50, grid.min(axis=None)), vmax=100)
        axes.set(title=title, xlabel=f"gallery {place}", ylabel=f"probe {place}")
        axes.set_xticks(range(grid.shape[1]), grid.columns, fontsize=8, rotation=90 * (grid.shape[1] > 11))
        axes.set_yticks(range(grid.shape[0]), grid.index, fontsize=8)
        figure.colorbar(image, label="rank-1, %")


def roc(points: pd.DataFrame, path: Path, synthetic: bool) -> None:
    with _figure(path, (7, 4.2), synthetic) as figure:
        axes = figure.subplots()
        for style, (model, rows) in zip(cycle(("-", ":", "--", "-.")), points.groupby("model", sort=False)):
            axes.set_prop_cycle(None)
            for name, curve in rows.groupby("test_set", sort=False):
                axes.plot(curve["false_accept"], curve["true_accept"], style, label=f"{model}, {name}")
        axes.set(xlim=(0.01, 100), ylim=(0, 101), xlabel="false accepts, %", ylabel="true accepts, %", xscale="log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.grid(alpha=0.3)
        figure.legend(loc="outside right center", frameon=False)


def embedding_map(vectors: np.ndarray, people: Sequence[str], path: Path, synthetic: bool) -> None:
    """Draw each walk as a point, by t-SNE, in its person's colour."""
    from sklearn.manifold import TSNE

    distances = (1 - vectors @ vectors.T).clip(0)
    points = TSNE(
        perplexity=min(30, len(vectors) / 4), metric="precomputed", init="random", random_state=0
    ).fit_transform(distances)
    with _figure(path, (7, 4.6), synthetic) as figure:
        axes = figure.subplots()
        names = list(dict.fromkeys(people))
        dots = [
            axes.plot(*points[np.equal(people, name)].T, "os"[at // 10 % 2], markersize=4)[0]
            for at, name in enumerate(names)
        ]
        axes.set(xticks=[], yticks=[])
        figure.legend(dots, names, loc="outside right center", frameon=False, title="person")


def errors(rows: Sequence[Sequence[tuple[str, np.ndarray]]], path: Path, synthetic: bool) -> None:
    """Draw a row of named walks for each error: the probe, the wrong answer, and the person's own nearest walk."""
    with _figure(path, (11, 1.0 * len(rows) + 0.4), synthetic) as figure:
        for panels, row in zip(figure.subplots(len(rows), 3, squeeze=False), rows, strict=True):
            for axes, role, (name, frames) in zip(panels, ("Probe", "Answer", "Own"), row, strict=True):
                axes.imshow(np.hstack(some_frames(frames[..., 8:56])))
                axes.set_title(f"{role}: {name}", fontsize=9)
                axes.set_axis_off()


def some_frames(silhouettes: np.ndarray) -> list[np.ndarray]:
    """Return evenly spaced silhouettes of a walk, in three channels."""
    return [np.dstack([silhouettes[at]] * 3) for at in np.linspace(0, len(silhouettes) - 1, SHOWN_FRAMES).astype(int)]


def contact_sheet(rows: Mapping[str, Sequence[np.ndarray]], path: Path, synthetic: bool) -> None:
    """Draw each walk's frames side by side, under its name."""
    lines = math.ceil(len(rows) / 2)
    with _figure(path, (12, 1.3 * lines + 0.3), synthetic) as figure:
        for place, (name, frames) in enumerate(rows.items(), 1):
            axes = figure.add_subplot(lines, 2, place, title=name)
            axes.imshow(np.hstack(frames))
            axes.set_axis_off()
