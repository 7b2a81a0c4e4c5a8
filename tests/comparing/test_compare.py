"""The laws of a comparison, its ties, and its refusals."""

import itertools

import numpy as np
import pytest
from scipy import stats

import priorwise as pw

X = np.linspace(0, 1, 51)
ARMS = [
    pw.Beta([12, 14, 0.5, 12], [88, 90, 4, 88]),
    pw.Beta([0.01, 0.02, 1e12, 0.01], [1, 1, 1e14, 1]),
    pw.Gamma([3, 40, 7, 3], rate=[1, 12, 3, 1]),
    pw.StudentT([2, 5, 9, 2], [0, 1, 2, 0], 1),
    pw.Poisson([3, 4, 2, 3]),
    pw.Discrete([0, 1, 5], [[1, 1, 1], [0, 2, 1], [5, 1, 2], [1, 1, 1]]),
    pw.Grid(X, [X, X**2, 1 - X, X]),
    pw.Mixture([pw.Beta([2, 3, 4, 2], 9), pw.Normal(0.3, 0.01)], [2, 1]),
]


@pytest.mark.parametrize("arms", ARMS, ids=repr)
@pytest.mark.parametrize("options", [{}, {"lower_is_better": True}])
def test_laws(arms, options):
    race, order = pw.compare(arms, **options), np.array([2, 0, 3, 1])
    assert race.p_best.sum() == pytest.approx(1, abs=1e-12)
    assert race.p_best[0] == pytest.approx(race.p_best[3], abs=1e-12)
    assert race.expected_loss[0] == pytest.approx(race.expected_loss[3], rel=1e-12)
    assert race.best == np.argmax(arms.mean() * (-1 if options else 1))
    shuffled = pw.compare(arms[order], **options)
    assert shuffled.p_best == pytest.approx(race.p_best[order], abs=1e-9)
    assert shuffled.expected_loss == pytest.approx(race.expected_loss[order], rel=1e-7, abs=1e-12)


@pytest.mark.parametrize("arms", ARMS, ids=repr)
def test_a_batch_is_its_experiments(arms):
    pairs = np.array([[[0, 1], [2, 1]], [[3, 0], [1, 2]]])
    costs = 0.01 * (pairs == 2)
    race = pw.compare(arms[pairs], costs=costs)
    for place in np.ndindex(2, 2):
        alone = pw.compare([arms[i] for i in pairs[place]], costs=costs[place])
        assert race.p_best[place] == pytest.approx(alone.p_best, abs=1e-8)
        assert race.expected_loss[place] == pytest.approx(alone.expected_loss, abs=1e-8)
        assert (race.best[place], race.tied[place]) == (alone.best, alone.tied)


def test_results_do_not_depend_on_threads(monkeypatch):
    arms = pw.Beta(*np.random.default_rng(0).uniform(1, 900, (2, 6000, 3)))
    found = []
    for threads in "14":
        monkeypatch.setenv("PRIORWISE_THREADS", threads)
        found.append(pw.compare(arms).p_best)
    np.testing.assert_array_equal(*found)


def by_enumeration(values, p, costs):
    wins, losses = np.zeros((2, len(values)))
    for picks in itertools.product(
        *(zip(*arm, strict=True) for arm in zip(values, p, strict=True))
    ):
        scores, chances = np.transpose(picks)
        scores = np.round(scores - costs, 9)
        wins += chances.prod() * (scores == scores.max()) / (scores == scores.max()).sum()
        losses += chances.prod() * (scores.max() - scores)
    return wins, losses


@pytest.mark.parametrize("seed", range(8))
def test_discrete_arms_split_ties_equally(seed):
    rng = np.random.default_rng(seed)
    values, p = rng.integers(0, 4, (4, 4)) / 10, rng.dirichlet(np.ones(4), 4)
    costs, side = rng.integers(0, 3, 4) / 10 * (seed % 2), -1 if seed > 3 else 1
    wins, losses = by_enumeration(side * values, p, costs)
    race = pw.compare(pw.Discrete(values, p), side < 0, costs)
    assert race.p_best == pytest.approx(wins, abs=1e-13)
    assert race.expected_loss == pytest.approx(losses, abs=1e-13)


def test_counts():
    race = pw.compare(pw.Poisson([20, 22]))
    gap = stats.skellam(20, 22)
    assert race.p_best[0] == pytest.approx(gap.sf(0) + gap.pmf(0) / 2, abs=1e-12)
    assert race.expected_loss[1] == pytest.approx(gap.pmf(range(90)) @ np.arange(90), abs=1e-11)


def test_spikes_tie_beside_a_density():
    certain, coin = pw.Discrete([0.5]), pw.Discrete([0.5, -1])
    race = pw.compare([certain, pw.Beta(1, 1), certain, coin])
    assert race.p_best == pytest.approx([5 / 24, 1 / 2, 5 / 24, 1 / 12], abs=1e-9)
    assert race.expected_loss == pytest.approx([1 / 8, 1 / 8, 1 / 8, 7 / 8], abs=1e-9)


def test_draws_are_joint():
    race = pw.compare([pw.Draws([1, 5, 9, 2]), pw.Draws([2, 6, 10, 2])])
    assert race.p_best.tolist() == [0.125, 0.875]
    assert race.expected_loss.tolist() == [0.75, 0]
    weighted = pw.compare(pw.Draws([[0, 4], [1, 2]], [3, 1]), lower_is_better=True, costs=[0.5, 0])
    assert weighted.p_best.tolist() == [0.75, 0.25]
    assert weighted.expected_loss.tolist() == [0.625, 0.375]


def test_the_best_arm_loses_least_and_may_rarely_win():
    race = pw.compare([pw.Discrete([1.0]), pw.Discrete([0, 100], [9, 1])])
    assert (race.best, race.tied, race.p_best[1]) == (1, False, pytest.approx(0.1))


def test_rounding_does_not_break_a_tie():
    race = pw.compare(pw.Normal([0.3, 0.1 + 0.2], 1e-9))
    assert (race.best, race.tied) == (0, True)


def test_no_experiments():
    assert pw.compare(pw.Beta(np.ones((0, 3)), 1)).p_best.shape == (0, 3)


@pytest.mark.parametrize(
    "arms",
    [
        pw.StudentT([[5, 5], [5, 1]]),
        pw.BetaPrime(2, [[5, 5], [5, 1]]),
        pw.Gamma(1, rate=[[1, 1], [1, 0]]),
        [pw.Gamma(1, rate=1), pw.Gamma(1, rate=[1, 0])],
    ],
    ids=repr,
)
def test_an_arm_with_no_answer_is_marked(arms):
    with pytest.raises(pw.NoAnswerError, match=r"index \(1, 1\)") as caught:
        pw.compare(arms)
    assert caught.value.where.tolist() == [[False, False], [False, True]]


@pytest.mark.parametrize(
    ("arms", "options", "words"),
    [
        (pw.Beta(1, 1), {}, "there is 1"),
        ([], {}, "empty"),
        ([1, 2], {}, "not a belief"),
        (pw.BinomialModel().update(successes=[1, 2], trials=3), {}, r"\.posterior"),
        (pw.Beta([1, 2], 1), {"costs": [1, 2, 3]}, "do not broadcast"),
        (pw.Beta([1, 2], 1), {"costs": [0, np.nan]}, "`costs`"),
        (pw.Beta([1, 2], 1), {"lower_is_better": "no"}, "True or False"),
        (pw.Discrete(["a", "b"], [[1, 2], [2, 1]]), {}, "labels"),
        ([pw.Draws([1, 2]), pw.Draws([1, 2, 3])], {}, "joint"),
        (pw.Draws([1, 2], [[1, 2], [2, 1]]), {}, "same weight"),
        (pw.Poisson([1e14, 1e14]), {}, "limit"),
    ],
)
def test_bad_input(arms, options, words):
    with pytest.raises(pw.InputError, match=words):
        pw.compare(arms, **options)


@pytest.mark.parametrize("arms", [2, 3, 4, 5])
@pytest.mark.parametrize("side", [1, -1])
def test_arms_on_one_list_against_every_outcome(arms, side):
    values = np.array([0.0, 0.5, 2.0, 2.25])
    p = np.random.default_rng(arms).dirichlet(np.full(4, 0.4), (150, arms))
    places = np.indices((4,) * arms).reshape(arms, -1)
    chances = p[:, np.arange(arms)[:, None], places].prod(axis=1)
    behind = (side * values[places]).max(axis=0) - side * values[places]
    found = pw.compare(pw.Discrete(values, p), lower_is_better=side < 0)
    assert found.p_best == pytest.approx(chances @ ((behind == 0) / (behind == 0).sum(0)).T)
    assert found.expected_loss == pytest.approx(chances @ behind.T)
