"""Score the shipped models under the conditions that `rov eval` alone does not cover.

python tools/score_models.py DATA [--part val] [--every N] [degraded] [taught] [sizes] [filling]
"""

import argparse
import dataclasses
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from rov.train.evaluation import evaluate_species
from rov.train.labelled import Example, in_part
from rov.train.sets import kinds_of, read_boxes, read_species
from rov.train.teaching import teach
from rov.vision.boxes import areas, overlaps
from rov.vision.finder import FishFinder
from rov.vision.pictures import Picture, encode_jpeg, read_picture, resize
from rov.vision.sightings import Sighting
from rov.vision.species import Namer, cut_crop

random = np.random.default_rng(0)


def blurred(pixels: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(pixels, (0, 0), max(pixels.shape) / 50)


def cast(pixels: np.ndarray) -> np.ndarray:
    return pixels * (0.35, 0.9, 0.6) + (0, 20, 10)


def dim(pixels: np.ndarray) -> np.ndarray:
    return pixels * 0.25 + random.normal(0, 3, pixels.shape)


def reframed(pixels: np.ndarray) -> np.ndarray:
    """Tilted and off centre, in a frame from the fish's own length to five times that."""
    rows, columns = pixels.shape[:2]
    size = (np.exp(random.uniform(-0.6, 0.9)) * np.array([columns, rows])).astype(int)
    warp = cv2.getRotationMatrix2D((columns / 2, rows / 2), random.uniform(-20, 20), 1)
    warp[:, 2] += np.where(size > (columns, rows), random.random(2), 0.5) * (size - (columns, rows))
    return cv2.warpAffine(pixels, warp, size.tolist(), borderMode=cv2.BORDER_REPLICATE)


def changed(example: Example, change: Callable[[np.ndarray], np.ndarray]) -> Example:
    def read(_: int | None) -> Picture:
        pixels = change(example.read(None).pixels).clip(0, 255).astype(np.uint8)
        return read_picture(encode_jpeg(pixels, 75))

    return dataclasses.replace(example, read=read)


def degraded(data: Path, part: str, every: int) -> None:
    finder, reef = FishFinder(), in_part(read_species(data / "species/reef"), part)[::every]
    for change in (blurred, cast, dim, reframed):
        figures = evaluate_species(finder, [changed(e, change) for e in reef]).figures
        print(change.__name__, {name: round(value, 3) for name, value in figures.items()})
    right = []
    for example in reef:
        pixels = example.read(None).pixels
        found = finder.detector.in_view(pixels, pixels.shape[1], pixels.shape[0], 160)
        if len(found):
            crop = cut_crop(pixels, found[areas(found).argmax(), :4].tolist())
            (naming,) = finder.namer.name([crop])
            right.append(naming.guess == example.labels[0].name)
    print(f"cut by the detector: {len(right) / len(reef):.3f} boxed, {np.mean(right):.3f} right")


def taught(data: Path, part: str, every: int) -> None:
    """Teach one common reef species from ten pictures, and see what else gets its name."""
    reef, river = (read_species(data / "species" / name) for name in ("reef", "river"))
    names, counts = np.unique([e.labels[0].name for e in reef], return_counts=True)
    tried = in_part(reef, part)[:: 4 * every]
    labels = np.array([example.labels[0].name for example in tried])
    crops = [example.read(None).pixels for example in tried + in_part(river, "train")[::4]]
    rows = []
    for name in names[np.argsort(-counts)[:5]]:
        own = [e for e in in_part(reef, "train") if e.labels[0].name == name]
        namer = Namer(teach(own[:: len(own) // 10][:10], name, print).model)
        named = np.array([naming.species is not None for naming in namer.name(crops)])
        of_reef, of_river = named[: len(tried)], named[len(tried) :]
        rows.append(
            [
                of_reef[labels == name].mean(),
                1 - of_reef[labels != name].mean(),
                1 - of_river.mean(),
            ]
        )
    print(
        "own named {:.3f}, other reef fish unknown {:.3f}, river unknown {:.3f}".format(
            *np.mean(rows, 0)
        )
    )


def boxes_of(sighting: Sighting) -> np.ndarray:
    return np.reshape([fish.box for fish in sighting.fish], (-1, 4))


def sizes(data: Path, part: str, every: int) -> None:
    """Recall by a fish's length, in 12 MP photos tiled from the kelp pictures."""
    finder, kelp = FishFinder(), in_part(read_boxes(data / "boxes/kelp"), part)
    lengths, hits = [], []
    for start in range(0, len(kelp) - 34, 35 * every):
        photo, truth = np.zeros((3000, 4000, 3), np.uint8), []
        for index, example in enumerate(kelp[start : start + 35]):
            x, y, picture = index % 5 * 800, index // 5 * 428, example.read(None)
            photo[y : y + 428, x : x + 800] = resize(picture.pixels, 800, 428)
            rows = example.rows(Picture(photo, 800, 428), kinds_of({"fish": ["fish"]}))
            truth.append(rows[:, :4] + (x, y, x, y))
        fish, found = np.concatenate(truth), boxes_of(finder.in_photo(encode_jpeg(photo, 92)))
        lengths += (fish[:, 2:] - fish[:, :2]).max(axis=1).tolist()
        hits += (overlaps(fish, found).max(axis=1) > 0.4).tolist()
    edges = [0, 20, 28, 36, 48, 64, 4000]
    totals, found_in = (
        np.histogram(lengths, edges, weights=w)[0] for w in (None, np.array(hits, int))
    )
    for low, high, total, count in zip(edges, edges[1:], totals, found_in, strict=False):
        print(f"{low} to {high} px long: {count} of {total} found")


def boxes_on_enlarged(finder: FishFinder, examples: list[Example]) -> np.ndarray:
    """For each long, lone fish, enlarged to fill a 12 MP photo: its boxes, and the right ones."""
    counts = []
    for example in examples:
        picture = example.read(None)
        fish = example.rows(picture, {"fish": 0, "shark": 0})[:, :4]
        for box in fish[(fish[:, 2] - fish[:, 0] > 130) & ((overlaps(fish, fish) > 0).sum(1) == 1)]:
            x0, y0, x1, y1 = np.add(box, (-10, -10, 10, 10)).clip(0).astype(int)
            zoom = 4000 / max(x1 - x0, y1 - y0)
            photo = cv2.resize(picture.pixels[y0:y1, x0:x1], None, fx=zoom, fy=zoom)
            found = boxes_of(finder.in_photo(encode_jpeg(photo)))
            fits = overlaps(found, (box - (x0, y0) * 2)[None] * zoom)
            counts.append((len(found), (fits > 0.5).sum()))
    return np.transpose(counts)


def filling(data: Path, part: str, every: int) -> None:
    aquarium = in_part(read_boxes(data / "boxes/aquarium"), part)
    boxes, right = boxes_on_enlarged(FishFinder(), aquarium[::every])
    print(f"Of {len(boxes)}, {sum(right > 0)} boxed rightly, {sum(boxes > 1)} boxed more than once")


def main() -> None:
    checks = {check.__name__: check for check in (degraded, taught, sizes, filling)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("checks", nargs="*", default=list(checks))
    parser.add_argument("--part", default="test")
    parser.add_argument("--every", type=int, default=1, help="Take only every Nth picture.")
    arguments = parser.parse_args()
    for name in arguments.checks:
        checks[name](arguments.data, arguments.part, arguments.every)


if __name__ == "__main__":
    main()
