import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rov.errors import RovError
from rov.train.sets import read_boxes, to_score
from rov.vision import model as model_files
from rov.vision.boxes import merge, overlaps
from rov.vision.detector import TILE_OVERLAP, TILE_SIDE, Detector, tile_spans
from rov.vision.finder import FishFinder
from rov.vision.model import SHIPPED, Model
from rov.vision.network import LiteNetwork, TwinNetwork
from rov.vision.pictures import encode_jpeg, read_picture
from tools.score_models import boxes_of, boxes_on_enlarged


@pytest.fixture(scope="module")
def finder():
    return FishFinder()


@pytest.mark.parametrize("name", ["detector", "species"])
def test_shipped_networks_are_int8_throughout_and_run_whole_on_xnnpack(name):
    network = LiteNetwork(Model.load(SHIPPED / f"{name}.tflite", name).network)
    interpreter = network._prepare((1, 64, 64, 3 if name == "detector" else 1))
    assert {t["dtype"] for t in interpreter.get_tensor_details()} <= {np.int8, np.int32}
    assert [op["op_name"] for op in interpreter._get_ops_details()].count("DELEGATE") == 1


def test_both_runtimes_find_and_name_the_same_fish(data, monkeypatch):
    paths = sorted((data / "boxes/kelp/images/val").iterdir())[::20]
    crops = [read_picture(p).pixels for p in sorted(data.glob("species/reef/val/*/*.jpg"))[::10]]

    def answers(opener):
        for module in ("detector", "species"):
            monkeypatch.setattr(f"rov.vision.{module}.open_network", opener)
        finder = FishFinder()
        return [boxes_of(finder.in_photo(path)) for path in paths], finder.namer.name(crops)

    boxes, names = answers(lambda model: LiteNetwork(model.network))
    twin_boxes, twin_names = answers(lambda model: TwinNetwork(model.twin))
    fits = [overlaps(a, b).max(axis=1, initial=0) for a, b in zip(boxes, twin_boxes, strict=True)]
    assert (np.concatenate(fits) > 0.8).mean() > 0.9
    assert np.mean([a.guess == b.guess for a, b in zip(names, twin_names, strict=True)]) > 0.99


@pytest.mark.parametrize("colour", [(0, 0, 0), (255, 255, 255), (40, 90, 70), (12, 20, 28)])
@pytest.mark.parametrize("noise", [0, 3, 8])
@pytest.mark.parametrize("size", [(640, 360), (2400, 1800)])
def test_murky_water_stays_empty(finder, colour, noise, size):
    random = np.random.default_rng(noise)
    glow = cv2.resize(random.normal(0, noise, (3, 4)), size, interpolation=cv2.INTER_CUBIC)
    pixels = (glow + random.normal(0, noise, size[::-1]))[..., None] + colour
    assert finder.in_photo(encode_jpeg(pixels.clip(0, 255).astype(np.uint8))).fish == []


@pytest.mark.parametrize("size", [(1, 1), (3, 900), (5000, 2), (1700, 31)])
def test_odd_shapes_are_no_trouble(finder, size):
    sighting = finder.in_photo(encode_jpeg(np.full((*size[::-1], 3), 90, np.uint8)))
    assert (sighting.width, sighting.height, sighting.fish) == (*size, [])


def test_a_full_size_photo_keeps_its_small_fish(finder, data):
    photo, truth = np.zeros((3000, 4000, 3), np.uint8), []
    for index, example in enumerate(to_score(read_boxes(data / "boxes/kelp"), "val")[::6][:35]):
        picture, corner = example.read(None), np.array([index % 5 * 800, index // 5 * 428])
        photo[corner[1] :, corner[0] :][:428, :800] = cv2.resize(picture.pixels, (800, 428))
        boxes = np.array([label.box for label in example.labels])
        truth.append(boxes * (800, 428, 800, 428) + np.tile(corner, 2))
    truth = np.concatenate(truth)
    small = truth[abs((truth[:, 2:] - truth[:, :2]).max(axis=1) - 36) < 10]
    found = boxes_of(finder.in_photo(encode_jpeg(photo, 92)))
    assert (overlaps(small, found).max(axis=1) > 0.4).mean() > 0.5
    assert (overlaps(found, found) > 0.6).sum() == len(found)


@pytest.mark.parametrize(
    ("length", "near", "far", "kept"),
    [
        (30, 0.6, None, True),  # Too small for the distant view to have a say.
        (150, 0.6, None, False),
        (150, None, 0.6, False),
        (150, 0.6, 0.5, True),
        (150, 0.85, None, True),
        (500, None, 0.6, True),  # Too long for the whole view.
        (500, 0.9, None, False),
    ],
)
def test_a_doubtful_fish_needs_each_view_that_can_see_it(monkeypatch, length, near, far, kept):
    def look(view, _):
        score, side = (near, length) if len(view) == 640 else (far, length / 2)
        return np.array([[0, 0, side, side / 2, 0, score]] if score else [], "f4").reshape(-1, 6)

    detector = Detector(min_score=0.5)
    monkeypatch.setattr(detector, "_look", look)
    found = detector.in_tiles(np.zeros((640, 640, 3), np.uint8), 640, 640)
    assert np.allclose(found[:, :4], np.reshape([0, 0, length, length / 2] * kept, (-1, 4)))
    assert len(found) == kept


def test_a_lower_threshold_changes_no_sure_fish(data):
    keen, usual = Detector(min_score=0.01), Detector()
    for path in sorted((data / "boxes/aquarium/images/val").iterdir())[:30]:
        picture = read_picture(path, None)
        more, sure = (
            each.in_tiles(picture.pixels, picture.width, picture.height) for each in (keen, usual)
        )
        assert np.allclose(more[more[:, 5] > usual.min_score], sure, atol=0.01)


def test_a_fish_that_fills_a_full_size_photo_gets_one_box(finder, data):
    boxes, right = boxes_on_enlarged(finder, to_score(read_boxes(data / "boxes/aquarium"), "val"))
    assert (right == 1).mean() >= 0.75
    assert ((boxes == 1) & (right == 1)).mean() >= 0.5


@given(st.integers(1, 8000), st.floats(0, 1))
def test_exactly_one_tile_owns_a_fish_and_sees_it_whole(length, place):
    x = place * length
    ((start, side),) = [(a, n) for a, n, (low, high) in tile_spans(length) if low <= x < high]
    assert side <= TILE_SIDE
    assert start <= max(0, x - TILE_OVERLAP / 2 + 1)
    assert start + side >= min(length, x + TILE_OVERLAP / 2 - 1)


@given(st.integers(0, 1000))
def test_merging_leaves_one_box_for_each_fish(seed):
    random = np.random.default_rng(seed)
    fish = np.array([[0, 0, 40, 20], [50, 0, 90, 20], [0, 30, 40, 50]], np.float32)
    boxes = np.repeat(fish, 5, axis=0) + random.uniform(-1, 1, (15, 4))
    _, merged = merge(boxes, random.uniform(0.1, 1, 15), 0.45)
    assert sorted(overlaps(merged, fish).argmax(axis=1)) == [0, 1, 2]
    assert overlaps(merged, fish).max(axis=1).min() > 0.8


def test_a_wrong_damaged_or_newer_model_is_named(tmp_path, monkeypatch):
    with pytest.raises(RovError, match="this is a species model"):
        FishFinder(detector_model=SHIPPED / "species.tflite")
    content = bytearray((SHIPPED / "species.tflite").read_bytes())
    content[5000] ^= 1
    (tmp_path / "bad").write_bytes(content)
    with pytest.raises(RovError, match="damaged"):
        FishFinder(species_model=tmp_path / "bad")
    monkeypatch.setattr(model_files, "FORMAT", 0)
    with pytest.raises(RovError, match="newer rov"):
        FishFinder()


def test_classify_names_what_it_can_and_gives_one_line_for_each_bad_picture(rov, data, tmp_path):
    good = sorted((data / "species/reef/val/Amphiprion_clarkii").iterdir())[0]
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "cut.jpg").write_bytes(good.read_bytes()[:900])
    done = rov("classify", "--json", tmp_path, tmp_path / "gone.jpg", good, status=1)
    answer = json.loads(done.stdout)
    assert list(answer) == ["path", "species", "guess", "score"]
    assert answer["species"] == "Amphiprion clarkii"
    assert len(done.stderr.splitlines()) == 3


def test_shipped_models_keep_their_accuracy_on_val(rov, data):
    def figures(*arguments):
        return json.loads(rov("eval", *arguments, "--json").stdout)

    assert figures("detector", data / "boxes/kelp", "--part", "val")["mAP50"] > 0.65
    assert figures("species", data / "species/reef", "--part", "val")["guessed rightly"] > 0.98
    river = figures("species", data / "species/river", "--part", "train")
    assert river["other species called unknown"] > 0.97
