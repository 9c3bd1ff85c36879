"""Models as files."""

import io
import json
import pickle
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pytest

import limen
from limen_app import limits
from tests.support import fixture

INPUTS = {
    "Dicke [mm]": (1, 9),
    "load": {"lower": 10, "upper": 1e4, "scale": "log"},
    "alloy": {"categories": ["tin", "zinc"]},
}
POINTS = [[2.5, 300, "zinc"], {"alloy": "tin", "load": 50, "Dicke [mm]": 12}]


def trained(client, method="ues"):
    rng = np.random.default_rng(0)
    t, load, zinc = rng.uniform(1, 9, 16), 10 ** rng.uniform(1, 4, 16), np.arange(16) % 2
    samples = client.create_sample_set("bracket", INPUTS, ["stress", "mass"])
    x = list(zip(t, load, np.array(["tin", "zinc"])[zinc], strict=True))
    samples.upload(x, np.column_stack([np.log(load) / t, t * (7 + zinc)]))
    return samples.train(method)


@pytest.fixture(scope="module")
def exported(sqlite_service, tmp_path_factory):
    model, file = trained(sqlite_service.client), tmp_path_factory.mktemp("model") / "bracket.limen"
    assert sqlite_service.command("export", "model", model.id, "--out", file).returncode == 0
    return model, file


@pytest.mark.parametrize("options", [{}, {"mean_only": True}, {"components": True}])
def test_an_exported_model_predicts_exactly_as_the_service_does(exported, options):
    model, file = exported
    found = limen.load_model(file).predict(POINTS, **options)
    assert found == model.predict(POINTS, **options)
    assert found["mass"].extrapolation == [False, True]


def test_fidelities_scales_floors_and_formulas_are_exported(tmp_path):
    mesh = {"type": "fidelity", "categories": ["coarse", "fine"], "costs": [1, 9]}
    outputs = [{"name": "f", "scale": "log", "floor": 1.5}, {"name": "mass", "formula": "7 * a"}]
    samples = limen.Local().create_sample_set("levels", {"a": (0, 1), "mesh": mesh}, outputs)
    for level, count, factor in (("coarse", 12, 0.8), ("fine", 6, 1)):
        a = np.linspace(0, 1, count)
        results = np.maximum(1.5, factor * np.exp(5 * a))
        samples.upload([[each, level] for each in a], [{"f": each} for each in results])
    (model := samples.train("kriging")).save(tmp_path / "levels.limen")
    points = [[0.7, "fine"], [0.7, "coarse"]]
    found = limen.load_model(tmp_path / "levels.limen").predict(points)
    assert found == model.predict(points)
    assert found["f"].mean == pytest.approx(np.exp(3.5) * np.array([1, 0.8]), rel=0.02)
    assert found["mass"].mean == pytest.approx([4.9, 4.9])
    for damage in (record("model", guide=None), record("multi_fidelity_model", cheaper=[])):
        (tmp_path / "bad.limen").write_bytes(damage((tmp_path / "levels.limen").read_bytes()))
        with pytest.raises(limen.LimenError, match="not a whole Limen model"):
            limen.load_model(tmp_path / "bad.limen")


def test_it_refuses_a_bad_point_in_the_same_words(exported):
    words = []
    for model in (exported[0], limen.load_model(exported[1])):
        with pytest.raises(limen.RefusedError, match="gold") as refused:
            model.predict([[2, 300, "gold"]])
        words.append(str(refused.value))
    assert words[0] == words[1]


def test_a_file_in_the_first_format_predicts_as_its_model_did_in_the_first_release():
    found = limen.load_model(fixture.FOLDER / "first-format.limen").predict(fixture.POINTS)["f"]
    expected = json.loads((fixture.FOLDER / "0.1.0.json").read_text())["auto"]
    assert found.mean + found.sd == pytest.approx(expected, rel=1e-5, abs=1e-6)


def rezipped(content, name, change, compression=0):
    with (
        ZipFile(io.BytesIO(content)) as old,
        ZipFile(stream := io.BytesIO(), "w", compression) as new,
    ):
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return stream.getvalue()


def manifest(**fields):
    return lambda file: rezipped(
        file, "model.json", lambda old: json.dumps(json.loads(old) | fields)
    )


def array(name, change, compression=0):
    return lambda file: rezipped(
        file, "0.npz", lambda old: rezipped(old, name, change, compression)
    )


def record(kind, **fields):
    def change(old):
        found = json.loads(np.load(io.BytesIO(old)).item())
        next(each for each in found["objects"] if each["type"] == kind)["fields"].update(fields)
        return saved(np.array(json.dumps(found).encode()))

    return array("manifest.npy", change)


def saved(values):
    np.save(stream := io.BytesIO(), values)
    return stream.getvalue()


def claiming(shape):
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(stream := io.BytesIO(), header)
    return stream.getvalue()


def flipped(file):
    return file[: len(file) // 2] + bytes([file[len(file) // 2] ^ 1]) + file[len(file) // 2 + 1 :]


DAMAGE = {
    "empty": (lambda _: b"", "not a whole Limen model"),
    "a pickle": (lambda _: pickle.dumps(print), "not a whole Limen model"),
    "cut short": (lambda file: file[:-99], "damaged or cut short"),
    "one bit": (flipped, "not a whole Limen model"),
    "newer": (manifest(version=2), "A newer Limen"),
    "fewer inputs": (manifest(inputs=[{"name": "a", "lower": 0, "upper": 1}]), "has the shape"),
    "code as a constraint": (manifest(allowed=["__import__('os').getpid() > 0"]), "not a whole"),
    "pickled array": (array("array0.npy", lambda _: saved(np.array([print]))), "allow_pickle"),
    "a terabyte": (array("array0.npy", lambda _: claiming((2**37,))), "larger than its archive"),
    "a bomb": (array("array0.npy", lambda _: saved(np.zeros(10**6)), ZIP_DEFLATED), "larger than"),
    "a wrong shape": (record("weights", votes={"array": "array0"}), "has the shape"),
    "a negative degree": (record("trend", degree=-1, pairs=True), "no usable degree"),
    "an unknown kernel": (record("hyperparameters", kernel="os.system"), "not a whole"),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_or_hostile_file_gets_a_clear_error(exported, tmp_path, kind):
    damage, words = DAMAGE[kind]
    (file := tmp_path / "bad.limen").write_bytes(damage(exported[1].read_bytes()))
    with pytest.raises(limen.LimenError, match=words) as refused:
        limen.load_model(file)
    assert "bad.limen" in str(refused.value)


def test_a_file_that_unpacks_past_the_limit_is_refused(exported, monkeypatch):
    monkeypatch.setattr(limits, "MODEL_FILE_BYTES", 1000)
    with pytest.raises(limen.LimenError, match="past the limit"):
        limen.load_model(exported[1])
