"""A user's detector may box more than fish."""

import json

import numpy as np
import pytest

from rov.survey.checked import checked_frames
from rov.vision.detector import Detector
from rov.vision.finder import FishFinder
from rov.vision.tracking import Tracker
from tests.results.field import box, fish, other

CLASSES = ["Fish", "crab", "diver"]


@pytest.fixture
def frame(field):
    models = {"detector": {"names": CLASSES}, "species": {"names": ["cod"]}}
    field.set("runs", settings=json.dumps(models))
    return field.photo("cod", other(1, "crab"), other(2, "crab"), other(3, "diver"))


def test_only_fish_are_given_a_fishs_name(monkeypatch):
    finder = FishFinder()
    finder.detector.names = CLASSES
    found = np.array([[*box(slot), kind, 0.9] for slot, kind in enumerate([2, 0, 1])])
    monkeypatch.setattr(finder.detector, "in_view", lambda *_: found)
    diver, one, crab = finder.in_frame(np.zeros((100, 200, 3), np.uint8)).fish
    assert (diver.naming.species, crab.naming.species) == ("diver", "crab")
    assert one.naming.guess in finder.namer.names


@pytest.mark.parametrize(("large_kind", "boxes"), [(0, 1), (2, 2)])
def test_a_fish_in_front_of_a_diver_is_not_taken_for_a_fin(monkeypatch, large_kind, boxes):
    detector = Detector()
    views = iter([[[100, 100, 130, 115, 0, 0.8]], [[0, 0, 300, 300, large_kind, 0.9]]])
    monkeypatch.setattr(detector, "_look", lambda *_: np.array(next(views), np.float32))
    assert len(detector.in_tiles(np.zeros((640, 640, 3), np.uint8), 640, 640)) == boxes


def test_a_track_never_passes_from_a_fish_to_a_crab():
    tracker = Tracker()
    assert tracker.update(0, [fish(0)])[0].id != tracker.update(0.1, [other(0, "crab")])[0].id


def test_another_class_counts_only_once_listed_and_never_as_unknown(field, frame, rov):
    assert field.max_n() == {"unknown": 1}
    assert "2 of crab, 1 of diver" in rov("survey", field.folder, "--species", "all").stdout
    assert not rov("survey", field.folder, "--species", "Crab").stderr
    assert field.max_n() == {"cod": 1, "crab": 2}
    field.accept(frame)
    assert field.max_n() == {"cod": 1, "crab": 2}
    [checked] = checked_frames(field.survey)
    assert [one.kind for one in checked.fish] == ["fish", "crab", "crab"]


def test_listing_a_class_after_review_warns_that_nobody_checked_it(field, frame, rov):
    field.accept(frame)
    assert field.max_n() == {"unknown": 1}
    assert "'crab' was not shown" in rov("survey", field.folder, "--species", "crab").stderr
    assert not rov("survey", field.folder, "--species", "cod").stderr
