import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nmfx
from nmfx.api.recommend import load_recommender
from nmfx.errors import InputError


def read(source):
    return pd.read_csv(source, dtype={"user": str, "item": str}, keep_default_na=False, na_values=[""])


@pytest.fixture(scope="module")
def folder(tmp_path_factory, run):
    """The sample, with titles, and the output of a default run on it."""
    folder = tmp_path_factory.mktemp("recommend")
    items = read(nmfx.sample("ratings", folder / "ratings.csv")).item.unique()
    pd.DataFrame({"item": items, "title": [f"={item.title()}" for item in items]}).to_csv(
        folder / "items.csv"
    )
    run("recommend", folder / "ratings.csv", "--items", folder / "items.csv", "--out", folder / "lists")
    return folder


@pytest.fixture
def ask(run, folder):
    return lambda *arguments: read(io.StringIO(run("suggest", folder / "lists", *arguments).stdout))


def test_every_user_gets_ten_unrated_items_best_first(folder):
    top, ratings = read(folder / "lists/top.csv"), read(folder / "ratings.csv")
    assert list(top.columns) == ["user", "rank", "item", "score", "title"]
    assert top["rank"].tolist() == list(range(1, 11)) * ratings.user.nunique()
    assert top.groupby("user").score.is_monotonic_decreasing.all()
    assert top.merge(ratings, on=["user", "item"]).empty
    assert (top.title == "'=" + top.item.str.title()).all()


def test_the_scores_follow_from_the_predictions_and_beat_the_baselines(folder):
    metrics, held_out = (
        read(folder / "lists/metrics.csv").set_index("model"),
        read(folder / "lists/predictions.csv"),
    )
    assert len(held_out) == round(0.2 * len(read(folder / "ratings.csv")))
    assert metrics.rmse["bpmf"] == pytest.approx(((held_out.rating - held_out.predicted) ** 2).mean() ** 0.5)
    # The sample's noise is 0.5 before rounding. A lower error would mean that the test had leaked.
    assert 0.5 < metrics.rmse["bpmf"] < 0.75 * metrics.rmse["mean"]
    assert metrics["ndcg@10"]["ranking"] > 2 * metrics["ndcg@10"]["popularity"]


def test_a_saved_model_answers_for_a_user_an_item_and_a_new_user(folder, ask):
    top = read(folder / "lists/top.csv")
    assert ask("--user", 7).item.tolist() == top[top.user == "7"].item.tolist()
    like = ask("--like", "=Western-1", "--top", 3).item
    assert like.str.startswith("western").all()
    assert "western-1" not in like.tolist()
    new = ask(*(f"--rated=musical-{number}=5" for number in range(1, 6)), "--rated", "drama-1=1", "--top", 3)
    assert new.item.str.startswith("musical").all()
    assert new.predicted.min() > 4


def test_new_users_and_items_in_a_test_are_flagged(run, folder, tmp_path):
    (tmp_path / "test.csv").write_text("007,drama-1,0\n7,new,4\nNA,new,5\n7,drama-2,3\n")
    run(
        "recommend",
        folder / "ratings.csv",
        "--test",
        tmp_path / "test.csv",
        "--method",
        "ALS",
        "--out",
        tmp_path,
    )
    predictions = read(tmp_path / "predictions.csv")
    assert predictions.fallback.fillna("").tolist() == ["new user", "new item", "new user and item", ""]
    assert predictions.rating.tolist() == [0, 4, 5, 3]
    assert predictions.predicted.between(1, 5).all()


def test_plain_interactions_get_lists_and_no_predicted_ratings(folder):
    model = nmfx.recommend(folder / "ratings.csv", columns=["user", "item"])
    assert model.metrics.keys() == {"ranking", "popularity"}
    assert model.metrics["ranking"]["ndcg@10"] > 1.5 * model.metrics["popularity"]["ndcg@10"]
    assert model.for_new_user({"drama-1": None})[0].predicted is None
    with pytest.raises(InputError, match="without ratings"):
        model.predict(["7"], ["drama-1"])


def test_suggest_takes_a_config(run, folder, tmp_path):
    (tmp_path / "ask.yaml").write_text("user: 7\ntop: 3\nseed: 1\n")
    answer = run("suggest", folder / "lists", "--config", tmp_path / "ask.yaml").stdout
    assert answer == run("suggest", folder / "lists", "--user", 7, "--top", 3).stdout


def test_lists_that_cannot_be_scored_are_reported(folder, caplog):
    assert "ranking" not in nmfx.recommend(folder / "ratings.csv", method="als", relevant=9).metrics
    assert "Lower --relevant" in caplog.text


def test_a_title_must_stand_for_one_item(folder):
    titles = {"drama-1": "Emma", "drama-2": "Emma", "drama-3": "Heat"}
    model = replace(load_recommender(folder / "lists"), titles=titles)
    with pytest.raises(InputError, match="their ids: drama-1, drama-2"):
        model.like("Emma")
    with pytest.raises(InputError, match="Give it once"):
        model.for_new_user({"Heat": 2, "drama-3": 2})


def test_the_seed_settles_the_result(run, folder, tmp_path):
    (tmp_path / "c.yaml").write_text(
        f"ratings: {folder / 'ratings.csv'}\nitems: {folder / 'items.csv'}\nout: ."
    )
    run("recommend", "--config", tmp_path / "c.yaml")
    for name in ("top.csv", "predictions.csv"):
        assert (tmp_path / name).read_text() == (folder / "lists" / name).read_text()


@pytest.mark.parametrize("method", ["bpmf", "als", "pmf", "nmf", "pca", "svd"])
@pytest.mark.parametrize(
    "text",
    [
        "a,x,1",
        "a,x,1\na,y,2",
        "a,x,0\nb,x,1",
        "a,x,-1\nb,y,1",
        "a,x,3\nb,y,3\nc,x,3",
        "a,x,0\na,y,1\nb,x,1\nb,y,2",
    ],
)
def test_the_smallest_inputs_give_finite_answers(tmp_path, method, text):
    (tmp_path / "ratings.csv").write_text(text)
    model = nmfx.recommend(tmp_path / "ratings.csv", method=method, out=tmp_path)
    answers = model.for_user("a") + model.like("x") + model.for_new_user({"x": 1})
    assert np.isfinite([(answer.score, answer.predicted or 0) for answer in answers]).all()
    assert len(read(tmp_path / "top.csv")) == np.prod(model.R.shape) - len(text.split())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("suggest lists", "Give one of"),
        ("suggest lists --user 007", "no user '007'"),
        ("suggest lists --like nothing", "no item 'nothing'"),
        ("suggest ratings.csv --user 7", "ratings.csv cannot be read"),
        ("recommend ratings.csv --holdout 20 --out new", "below 1"),
        ("recommend ratings.csv --rank 5000 --out new", "from 1 to 200"),
        ("recommend ratings.csv --items lists/metrics.csv --out new", "none of the rated items"),
        ("recommend lists/predictions.csv --out lists", "is an input"),
    ],
)
def test_refusals(run, folder, monkeypatch, arguments, message):
    monkeypatch.chdir(folder)
    assert message in run(*arguments.split(), code=2).stderr
    assert not Path("new").exists()


def test_a_list_needs_a_length(folder):
    model = load_recommender(folder / "lists")
    with pytest.raises(InputError, match="at least 1, not -1"):
        model.like(model.item_ids[0], -1)
    with pytest.raises(InputError, match="at least 1, not 0"):
        model.for_user(model.user_ids[0], 0)


def test_format_1_opens_and_a_damaged_model_does_not(tmp_path):
    stored = Path(__file__).with_name("recommender-1.npz")
    (best,) = load_recommender(stored).for_user("ann", 1)
    assert best.item == "cocoa"
    assert 1 <= best.predicted <= 5
    arrays = dict(np.load(stored))
    np.savez(tmp_path / "damaged.npz", **arrays | {"indices": arrays["indices"] + 100})
    with pytest.raises(InputError, match="damaged recommender"):
        load_recommender(tmp_path / "damaged.npz")


def test_the_defaults_on_movielens(real_data):
    metrics = nmfx.recommend(real_data / "ml-latest-small/ratings.csv").metrics
    assert metrics["bpmf"]["rmse"] < 0.82
    assert metrics["ranking"]["ndcg@10"] > 0.315
