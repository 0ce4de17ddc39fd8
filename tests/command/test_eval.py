"""eval's scores and probes, beside scikit-learn's."""

import warnings
from collections import Counter

import numpy as np
import pytest
import samples
from harness import assert_close, strings, write_table
from scipy.io import savemat
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

COTRAIN = "--preset paper --encoder 6 --cycles 1 --ae-rounds 10"
EVOLVE = "--preset paper --members 1 --hidden 6 --pool 1 --generations 0 --epochs 2"


@pytest.fixture(autouse=True)
def _on_one_thread():
    with threadpool_limits(1):
        yield


def write_blobs(path, count, seed, names="abc"):
    """Classes of unequal size and spread that overlap, in a dense view and a view of counts."""
    chance = np.random.default_rng(seed)
    classes = chance.choice(3, count, p=[0.5, 0.3, 0.2])
    spreads = np.array([1.3, 0.4, 0.8])[classes, None]
    dense = chance.normal(size=(count, 3)) * spreads + 2.5 * np.eye(3)[classes]
    counts = chance.poisson(np.where(np.arange(12) % 3 == classes[:, None], 2, 0.3))
    labels = np.array(list(names))[classes]
    header = ["label", *(f"x{j}" for j in range(15))]
    write_table(path, header, [[y, *x, *n] for y, x, n in zip(labels, dense.round(3), counts)])
    return labels, dense.round(3), counts


def train_on_blobs(graft, flags="--sup-rounds 30"):
    fit = write_blobs("fit.csv", 150, seed=0)
    return fit, graft.train("fit.csv --features dense=2-4 --features counts=5-16", COTRAIN, flags)


def embedding(graft, path, layer):
    rows = graft.table("embed", "model.h5", path, "--layer", layer)
    return np.float64([[*row.values()][1:] for row in rows])


def by_layer(result):
    return {(probe["view"], probe["layer"]): probe for probe in result["probes"]}


def regress(x, labels, new):
    model = LogisticRegression(class_weight="balanced", solver="newton-cg", tol=1e-8)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # its line search meets the limit of doubles
        return model.fit(normalize(x), labels).predict(normalize(new))


def assert_classified(probe, labels, guesses):
    expected = [np.mean(labels == guesses), metrics.f1_score(labels, guesses, average="macro")]
    assert_close([probe["accuracy"], probe["macro_f1"]], expected, 1e-9)


def assert_clustered(probe, labels, x):
    mixture = GaussianMixture(len(set(labels)), covariance_type="diag", n_init=4, random_state=0)
    clusters = mixture.fit_predict(x)
    pairs = metrics.pair_confusion_matrix(labels, clusters)
    nmi = metrics.normalized_mutual_info_score(labels, clusters)
    assert 0.2 < nmi < 0.99
    assert_close([probe["nmi"], probe["jaccard"]], [nmi, pairs[1, 1] / pairs.flat[1:].sum()], 1e-9)


def assert_classes(scores, labels, guesses, names):
    expected = metrics.precision_recall_fscore_support(
        labels, guesses, labels=names, zero_division=0
    )
    assert [of["label"] for of in scores["classes"]] == names
    for key, values in zip(["precision", "recall", "f1", "rows"], expected):
        assert_close([of[key] for of in scores["classes"]], values, 1e-9)
    assert [of["predicted_rows"] for of in scores["classes"]] == [guesses.count(n) for n in names]
    cells = [((cell["label"], cell["predicted"]), cell["rows"]) for cell in scores["confusion"]]
    assert dict(cells) == Counter(zip(labels, guesses))
    assert [rows for _, rows in cells] == sorted(dict(cells).values(), reverse=True)


def assert_calibration(found, right, top):
    place = np.digitize(top, np.arange(16) / 15, right=True)
    bins = [
        [(b - 1) / 15, b / 15, sum(place == b), top[place == b].mean(), right[place == b].mean()]
        for b in np.unique(place)
    ]
    keys = ["from", "to", "rows", "probability", "accuracy"]
    assert len(bins) > 3
    assert_close([[of[key] for key in keys] for of in found["bins"]], bins)
    assert_close(found["error"], sum(rows * abs(p - a) for _, _, rows, p, a in bins) / len(top))


@pytest.mark.parametrize("names", ["abc", "azc"])
def test_scores_agree_with_scikit_learn(graft, names):
    train_on_blobs(graft)
    labels = write_blobs("test.csv", 200, seed=1, names=names)[0]
    rows = graft.table("predict", "model.h5 test.csv --top 3")
    guesses, top = [r["label"] for r in rows], np.float64([r["probability"] for r in rows])
    chances = [{r[f"label{n}"]: r[f"probability{n}"] for n in ("", "_2", "_3")} for r in rows]
    own = np.float64([of.get(label, 1e-15) for of, label in zip(chances, labels)])

    scores = graft.json("eval", "model.h5 test.csv")
    assert_classified(scores, labels, guesses)
    assert_classes(scores, labels, guesses, sorted({*"abc", *names}))
    assert_calibration(scores["calibration"], labels == guesses, top)
    assert_close(scores["calibration"]["log_loss"], -np.log(own).mean(), 1e-3)
    assert "probes" not in scores

    text = graft.run("eval", "model.h5 test.csv").stdout
    lines = [line.split() for line in text.splitlines()]
    for i, row in enumerate(metrics.confusion_matrix(labels, guesses)):
        assert [str(i + 1), *map(str, row), scores["classes"][i]["label"]] in lines
    assert f"calibration error {100 * scores['calibration']['error']:.2f}%" in text


def test_many_classes_give_a_page_of_text(graft):
    chance = np.random.default_rng(0)
    labels = np.arange(400) % 100
    savemat("rows.mat", {"X": samples.cell(chance.normal(size=(400, 3))), "y": labels + 1.0})
    trained = graft.run("train", "rows.mat --test rows.mat -o model.h5 --sup-rounds 20", COTRAIN)
    assert len(trained.stdout.splitlines()) == 2
    scores = graft.json("eval", "model.h5 rows.mat")
    _, classes, confusions, _ = graft.run("eval", "model.h5 rows.mat").stdout.split("\n\n")
    lowest = sorted(scores["classes"], key=lambda of: of["f1"])[:20]
    assert [line.split()[-1] for line in classes.splitlines()[2:]] == [c["label"] for c in lowest]
    wrong = [cell for cell in scores["confusion"] if cell["label"] != cell["predicted"]]
    assert [line.split() for line in confusions.splitlines()[2:]] == [
        [str(cell["rows"]), cell["label"], "->", cell["predicted"]] for cell in wrong[:10]
    ]


def test_probes_agree_with_scikit_learn(graft):
    (taught, *fit), model = train_on_blobs(graft)
    labels, *test = write_blobs("test.csv", 200, seed=1)
    found = by_layer(graft.json("eval", "model.h5 test.csv --probes --fit fit.csv"))

    def layers(path, dense, counts):
        return {
            ("dense", "input"): (dense - model["views/1/shift"]) * model["views/1/scale"],
            ("dense", "code"): embedding(graft, path, "dense"),
            ("counts", "input"): normalize(np.log1p(counts)),
            ("counts", "code"): embedding(graft, path, "counts"),
            (None, "joint"): embedding(graft, path, "joint"),
        }

    assert "views/2/shift" not in model  # the counts are sparse
    old, new = layers("fit.csv", *fit), layers("test.csv", *test)
    assert list(found) == list(new)
    for key, probe in found.items():
        assert_classified(probe, labels, regress(old[key], taught, new[key]))
    for key in [("dense", "input"), ("counts", "input")]:  # these have one clear optimum
        assert_clustered(found[key], labels, new[key])


def test_evolve_has_one_code_and_a_label_need_not_be_the_models(graft):
    samples.write_documents("rows.csv")
    words = strings(graft.train("rows.csv", EVOLVE)["views/1/words"])

    def write(path, count, seed):
        rows = [(f"new {y}", text.split()[:2]) for y, text in samples.documents(count, seed)]
        write_table(path, ["label", "text"], [(y, " ".join(text)) for y, text in rows])
        present = np.float64([[word in text for word in words] for _, text in rows])
        return np.array([y for y, _ in rows]), present

    (taught, old), (labels, new) = write("fit.csv", 50, seed=1), write("test.csv", 90, seed=2)
    found = by_layer(graft.json("eval", "model.h5 test.csv --probes --fit fit.csv"))
    assert list(found) == [("text", "input"), ("text", "code")]
    assert_classified(found["text", "input"], labels, regress(old, taught, new))


def test_cross_validation_does_not_score_what_it_learned(graft):
    chance, labels = np.random.default_rng(0), np.arange(60) % 2
    plain = chance.normal(size=(60, 2)) + 20 * np.eye(2)[labels]
    savemat("rows.mat", {"X": samples.cell(plain, chance.normal(size=(60, 150))), "y": labels})
    graft.train("rows.mat --sup-rounds 0", COTRAIN)
    crossed = by_layer(graft.json("eval", "model.h5 rows.mat --probes"))
    flattered = by_layer(graft.json("eval", "model.h5 rows.mat --probes --fit rows.mat"))
    assert list(crossed) == [(v, layer) for v in ("view1", "view2") for layer in ("input", "code")]
    assert_close([crossed["view1", "input"][key] for key in ("accuracy", "nmi", "jaccard")], 1)
    assert crossed["view2", "input"]["accuracy"] < 0.7
    assert flattered["view2", "input"]["accuracy"] > 0.9


def test_probes_take_few_rows_and_refuse_one_class(graft):
    write_table("rows.csv", ["label", "a", "b"], [("x", 1, 2), ("y", 1, 2), ("", 3, 4)])
    write_table("one.csv", ["label", "a", "b"], [("x", 1, 2), ("x", 2, 1)])
    write_table("none.csv", ["label", "a", "b"], [("", 1, 2)])
    graft.train("rows.csv --sup-rounds 2", COTRAIN)
    last = graft.run("eval", "model.h5 rows.csv --probes").stdout.splitlines()[-1]
    assert last.split() == ["0.00%", "0.00%", "0.0000", "0.0000", "joint"]
    assert "to score have 1" in graft.refuses("eval", "model.h5 one.csv --probes")
    assert "--fit have 0" in graft.refuses("eval", "model.h5 rows.csv --probes --fit none.csv")
    assert "add --probes" in graft.refuses("eval", "model.h5 rows.csv --fit rows.csv", status=2)
