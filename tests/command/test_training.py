"""What the methods learn, and what may and may not change it."""

from pathlib import Path

import numpy as np
import pytest
import samples
from harness import strings, weights, write_table
from scipy.io import savemat


def test_evolve_learns_from_three_labels_a_class(fast):
    samples.write_documents("rows.csv", 150)
    samples.write_documents("new.csv", 90, seed=1)
    result = fast.json("train", "rows.csv --labels-per-class 3 --test new.csv -o model.h5")
    assert (result["method"], result["rows"], result["labeled_rows"]) == ("evolve", 150, 9)
    assert result["test"]["accuracy"] >= 0.95
    assert fast.json("eval", "model.h5 new.csv") == result["test"]


def test_cotrain_learns_from_two_views(fast):
    samples.write_views("rows.mat", 120)
    result = fast.json("train", "rows.mat --test-fraction 0.5 -o model.h5")
    assert (result["method"], result["rows"], result["test"]["rows"]) == ("cotrain", 60, 60)
    assert result["test"]["accuracy"] >= 0.9


@pytest.mark.parametrize("preset", [samples.PAPER, "--labels-per-class 50"])
@pytest.mark.parametrize("members", [1, 3])
@pytest.mark.parametrize("method", ["evolve", "cotrain"])
def test_threads_change_no_bit(fast, method, members, preset):
    """Large enough for the threads to split one member's work."""
    chance = np.random.default_rng(0)
    counts, dense = chance.poisson(0.03, (600, 5000)) * 1.0, chance.normal(size=(600, 300))
    savemat("rows.mat", {"X": samples.cell(counts, dense), "y": np.arange(600) % 4})
    flags = {
        "evolve": "--views view1 --pool 2 --generations 1 --epochs 1",
        "cotrain": "--ae-rounds 2 --sup-rounds 2 --encoder 64,32",
    }[method]
    flags += f" {preset}"
    for threads in (1, 2, 3):
        fast.run("train", f"rows.mat {flags} --members {members} --threads {threads} -o {threads}")
    assert Path("1").read_bytes() == Path("2").read_bytes() == Path("3").read_bytes()


def test_the_seed_changes_the_weights(graft, job):
    assert weights(graft.train(*job)) != weights(graft.train(*job, "--seed 1"))


def test_members_differ(graft, job):
    model = graft.train(*job, "--members 2")
    first = model.get("weights/autoencoder/weights", model.get("weights/encoder1/weights1"))
    assert np.abs(first[0] - first[1]).mean() > 0.05


def test_stage_1_learns_from_unlabelled_rows(graft):
    samples.write_views("rows.mat")
    flags = "rows.mat --encoder 12,8 --ae-rounds 8 --sup-rounds 0"
    assert weights(graft.train(flags)) == weights(graft.train(flags, "--labels-per-class 1"))


def test_patience_ends_a_stage(graft):
    samples.write_views("rows.mat")
    model = graft.train(
        "rows.mat --encoder 12,8 --cycles 1 --ae-rate 30 --patience 5", samples.PAPER
    )
    losses = model["history/losses"][: model["history/points"][0]]
    assert len(losses) == losses.argmin() + 1 + 5 < 1000


def test_the_best_round_is_restored(graft):
    """The second cycle's first loss is that of the weights that the first cycle left."""
    samples.write_views("rows.mat")
    flags = "--views view1 --encoder 12,8 --sup-rounds 0 --ae-rate 30 --patience 3 --members 1"
    model = graft.train("rows.mat", flags)
    losses, end = model["history/losses"], model["history/points"][0]
    assert losses[end] == losses[:end].min() < losses[end - 1]


@pytest.mark.parametrize("stall", [1, 3])
def test_breeding_ends_when_the_score_stalls(fast, stall):
    samples.write_documents("rows.csv")
    model = fast.train(
        "rows.csv", samples.EVOLVE, samples.PAPER, f"--generations 200 --stall {stall}"
    )
    scores = model["history/scores"][1:]
    assert strings(model["history/phases"])[1:3] == ["founder 2 of 2", "generation 1"]
    assert len(scores) == scores.argmax() + 1 + stall


def test_a_class_with_one_label_trains(graft):
    write_table("rows.csv", ["label", "text"], [*samples.documents(), ("rare", "odd odd any1")])
    assert "rare" in strings(graft.train("rows.csv", samples.EVOLVE)["classes"])


def test_the_vocabulary_leaves_out_rare_and_common_words(graft):
    rows = [("ab"[i % 2], f"the once{i} pair{i // 2} often{i % 10}") for i in range(100)]
    write_table("rows.csv", ["label", "text"], rows)
    model = graft.train("rows.csv --max-share 0.1 --vocab 12", samples.EVOLVE, samples.PAPER)
    assert strings(model["views/1/words"]) == [*(f"often{i}" for i in range(10)), "pair0", "pair1"]


def test_by_default_the_head_reads_rare_and_common_words_too(graft):
    rows = [("ab"[i % 2], f"the one{i} two{i // 2}") for i in range(4)]
    write_table("rows.csv", ["label", "text"], rows)
    model = graft.train("rows.csv", samples.EVOLVE)
    shared = ["the", "the-", "two0", "two0-", "two1", "two1-"]
    assert strings(model["views/1/autoencoder/words"]) == shared
    assert strings(model["views/1/words"])[:8] == [*shared, "one0", "one0-"]


def test_the_pool_grows_to_hold_the_parents(fast):
    samples.write_documents("rows.csv")
    assert strings(fast.train("rows.csv --parents 3")["settings/pool"]) == ["3"]


@pytest.mark.parametrize(("rounds", "warned"), [("", True), ("--ae-rounds 1", False)])
def test_a_rate_for_no_stage_gets_a_warning(fast, rounds, warned):
    samples.write_views("rows.mat")
    errors = fast.run("train", "rows.mat -o model.h5 --sup-rounds 1 --ae-rate 2", rounds).stderr
    assert ("--ae-rate has no effect" in errors) == warned


def test_words_are_folded_and_unspaced_scripts_paired(graft):
    text = "Straße STRASSE, don't e\u0301te\u0301 ÉTÉ ﬁn 東京都 x2"
    write_table("rows.csv", ["label", "text"], [("a", text), ("b", text)])
    words = strings(graft.train("rows.csv", samples.EVOLVE, samples.PAPER)["views/1/words"])
    assert set(words) == {"strasse", "don", "t", "été", "fin", "東京", "京都", "x2"}
