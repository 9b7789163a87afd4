"""Answers one at a time, into a folder, and on Ray."""

import itertools
import json
import os
import pickle
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT
from PIL import Image

import cadnn_xai as cx
from cadnn_xai.data.readers import images as image_files
from cadnn_xai.explainer import answer_files, streaming
from cadnn_xai.io.files import locked

SAVED = ROOT / "tests/promises/format-1"
BATCH, COUNT = 4, 22


@pytest.fixture(scope="module")
def explainer():
    return cx.Explainer.load(SAVED / "cadnn")


@pytest.fixture(scope="module")
def pixels(explainer):
    rng = np.random.default_rng(0)
    return (rng.random((COUNT, *explainer.image_shape)) * rng.integers(256, size=(COUNT, 1, 1, 1))).astype(np.uint8)


@pytest.fixture
def paths(pixels, tmp_path, monkeypatch):
    """In the order in which the folder `in` lists them."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(streaming, "batch_size_for", lambda _: BATCH)
    monkeypatch.setattr(answer_files, "_MOST_ROWS", 5)
    paths = [os.path.join("in", str(9 + number // 11), f"{number}.png") for number in range(COUNT)]
    for path, image in zip(paths, pixels, strict=True):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(path)
    return paths


def rounded(item):
    """A batch's size can change the last bits of its scores."""
    return json.loads(json.dumps(item), parse_float=lambda text: pytest.approx(float(text), abs=1e-5))


def written(folder="out"):
    parts = sorted(Path(folder).glob("answers-*"))
    if parts and parts[0].suffix == ".parquet":
        import pyarrow.parquet as pq

        return list(map(json.loads, pq.read_table(folder)["json"].to_pylist()))
    return [json.loads(line) for part in parts for line in part.read_text().splitlines()]


def test_files_arrays_and_generators_give_what_explain_does(explainer, pixels, paths):
    options = {"target": "Alarm", "intervene": {"Left": True}, "reading": "joint"}
    expected = rounded([answer.to_dict() for answer in explainer.explain(pixels, **options)])
    for images, names in (("in", paths), (pixels, range(COUNT)), (iter(pixels), range(COUNT)), (iter(paths), paths)):
        answers = list(explainer.stream(images, **options))
        assert [answer.image for answer in answers] == list(names)
        assert [answer.explanation.to_dict() for answer in answers] == expected


def test_the_first_answer_precedes_the_second_batch_and_reading_stays_near(explainer, paths):
    asked = []
    answers = explainer.stream(asked.append(path) or path for path in itertools.cycle(paths))
    next(answers)
    assert len(asked) == BATCH
    assert max(len(asked) - given for given, _ in enumerate(itertools.islice(answers, 60), 2)) < 3 * BATCH


def test_later_batches_are_decoded_and_scored_while_the_caller_holds_an_answer(explainer, paths, monkeypatch):
    scored, predict = threading.Semaphore(0), explainer.predict
    monkeypatch.setattr(cx.Explainer, "predict", lambda _, *a, **k: (predict(*a, **k), scored.release())[0])
    answers = explainer.stream("in")
    assert len(list(itertools.islice(answers, BATCH + 1))) == BATCH + 1
    assert all(scored.acquire(timeout=60) for _ in range(4))


def spoil(paths):
    """A whole batch, and a file that is cut short."""
    for path in paths[4:8]:
        Path(path).write_text("not a picture")
    Path(paths[13]).write_bytes(Path(paths[13]).read_bytes()[:60])
    return [*paths[4:8], paths[13]]


def test_an_unreadable_file_stops_the_run_there_or_is_recorded(explainer, paths, cli):
    clean = {answer.image: answer.to_dict() for answer in explainer.stream("in")}
    bad = spoil(paths)
    code, printed, error = cli("explain", SAVED / "cadnn", "in", "--json")
    assert code == 2 and len(printed.splitlines()) == 4 and bad[0] in error and "--keep-going" in error
    code, printed, error = cli("explain", SAVED / "cadnn", "in", "lost.png", "--json", "--keep-going")
    lines = list(map(json.loads, printed.splitlines()))
    assert code == 0 and "6 of 23 files could not be read" in error
    assert [line["image"] for line in lines if set(line) == {"image", "error"}] == [*bad, "lost.png"]
    assert [line for line in lines if "error" not in line] == rounded([clean[p] for p in paths if p not in bad])


@pytest.mark.parametrize(
    ("images", "options", "cause"),
    [
        (["in", "lost"], {}, "lost: does not exist"),
        ("in", {"target": "Alarms"}, "Did you mean"),
        ("in", {"intervene": {"Left": [1] * COUNT}}, "Set 'Left' to"),
        (7, {}, "but this is of type int"),
    ],
)
def test_mistakes_are_refused_before_any_answer_is_asked_for(explainer, paths, images, options, cause):
    with pytest.raises(cx.InputError, match=cause):
        explainer.stream(images, **options)


def test_a_file_sent_as_bytes_reads_or_fails_as_its_path_does(explainer, paths):
    def outcome(file):
        try:
            return image_files.read_image(file, explainer.image_shape, "bilinear").tolist()
        except cx.InputError as error:
            return str(error)

    for path in (paths[0], *spoil(paths)[3:], "lost.png"):
        assert outcome(pickle.loads(pickle.dumps(image_files.Fetched(path)))) == outcome(path)


@pytest.mark.parametrize("format", ["jsonl", "parquet"])
def test_a_folder_resumes_without_repeating_or_losing_an_image(explainer, paths, format):
    if format == "parquet":
        pytest.importorskip("pyarrow")
    bad = spoil(paths)
    expected = rounded([answer.to_dict() for answer in explainer.stream("in", keep_going=True)])
    with pytest.raises(cx.InputError, match="keep-going"):
        explainer.write_answers("in", "out", format=format)
    assert written() == expected[:4]
    Path(f"out/.answers-000002.{format}.0.draft").write_text("what a kill leaves")
    counts = explainer.write_answers("in", "out", format=format, keep_going=True)
    assert counts == {"output": "out", "explained": COUNT - 4 - len(bad), "unreadable": len(bad), "earlier": 4}
    assert written() == expected and not list(Path("out").glob(".*"))
    Path(f"out/answers-000003.{format}").unlink()
    shutil.copy(paths[0], added := os.path.join("in", "0.png"))
    assert explainer.write_answers("in", "out", format=format, keep_going=True)["earlier"] == COUNT - 5
    assert sorted(line["image"] for line in written()) == sorted([added, *paths])
    Path(f"out/answers-000001.{format}").write_text('{"image": "cut')
    with pytest.raises(cx.InputError, match=r"answers-000001.* is damaged"):
        explainer.write_answers("in", "out", format=format)


def test_parquet_has_columns_to_query(explainer, paths):
    pq = pytest.importorskip("pyarrow.parquet")
    explainer.write_answers([paths[0], "lost.png"], "out", format="parquet", keep_going=True)
    answered, lost = pq.read_table("out").to_pylist()
    (expected,) = explainer.explain(paths[0])
    assert (answered["status"], dict(answered["observations"]), answered["error"]) == (
        expected.status,
        expected.observations,
        None,
    )
    assert lost["status"] is None and "No such file" in lost["error"]


def test_a_folder_is_not_mixed_with_another_runs_answers(paths, cli):
    def explain(*options, saved="cadnn"):
        return cli("explain", SAVED / saved, Path("in").absolute(), "-o", output, *options)

    output = Path("out").absolute()
    assert "22 images explained" in explain()[1]
    assert "22 done earlier" in explain("--reading", "threshold", "--time-limit", 5)[1]
    assert "another explainer" in explain(saved="post-hoc")[2]
    assert "another target" in explain("--target", "Left")[2]
    with locked(output):
        assert "another run is writing" in explain("--force")[2]
    assert explain("--target", "Left", "--force")[0] == 0
    assert [line["target"] for line in written()] == ["Left"] * COUNT
    assert "already holds" in cli("explain", SAVED / "cadnn", "in", "-o", "in")[2]


@pytest.mark.parametrize("format", ["jsonl", "parquet"])
def test_a_file_that_has_changed_is_explained_again_and_its_old_answer_goes(explainer, paths, format):
    explainer.write_answers("in", "out", format=format)
    stamp = os.stat(paths[3])
    shutil.copy(paths[20], paths[3])
    os.utime(paths[3], ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert [explainer.write_answers("in", "out", format=format)["explained"] for _ in range(2)] == [1, 0]
    expected = [answer.to_dict() for answer in explainer.stream("in")]
    assert sorted(written(), key=lambda line: paths.index(line["image"])) == rounded(expected)


def test_an_image_is_one_image_however_its_path_is_spelt(explainer, paths, tmp_path, monkeypatch):
    Path("link").symlink_to("in")
    assert explainer.write_answers(["in/9", tmp_path / "in/9", "in/10/../9"], "out")["explained"] == 11
    assert explainer.write_answers(tmp_path / "link/9", "out")["earlier"] == 11
    monkeypatch.chdir("in")
    assert explainer.write_answers(".", "../out")["explained"] == 11
    monkeypatch.chdir(tmp_path)
    assert sorted(os.path.relpath(line["image"]) for line in written()) == sorted(paths)


def test_force_removes_only_the_parts_that_were_written(explainer, paths):
    Path("out").mkdir()
    for number in (2, 7):
        Path(f"out/answers-00000{number}.jsonl").write_text('{"image": "mine", "status": "justified"}\n')
    for _ in range(2):
        assert explainer.write_answers("in", "out", force=True)["explained"] == COUNT
        assert sorted(line["image"] for line in written()) == sorted([*paths, "mine", "mine"])


def test_a_folder_that_was_written_without_indexes_goes_on(explainer, paths):
    explainer.write_answers("in/9", "out")
    for index in Path("out").glob("*.index"):
        index.unlink()
    job = json.loads(Path("out/_job.json").read_text())
    Path("out/_job.json").write_text(json.dumps({k: v for k, v in job.items() if k not in ("indexed", "white level")}))
    counts = explainer.write_answers("in", "out")
    assert (counts["earlier"], counts["explained"], len(written())) == (11, 11, COUNT)
