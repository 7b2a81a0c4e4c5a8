"""What a person reads."""

import re
from textwrap import dedent

import numpy as np
import pytest
from rich.cells import cell_len

from tests.cli.running import printed, prose, run, write

CANDY = "limes.csv --outcome flavour --hypotheses bags.csv"
ADS = "ads.csv --outcome clicks --trials views"
PAIR = "pair.csv --outcome wins --trials games --arm arm"
HOSTILE = "\x1b[2J\x9b31m\u202e[red]\x07"
CONTROL_CODES = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")


def test_learn_shows_the_working():
    assert printed(f"learn {CANDY}") == dedent("""\
        After 3 observations, h5 is the likeliest hypothesis, with probability 42.1%.

        hypothesis  prior  likelihood  prior × likelihood  posterior  best by
        ----------  -----  ----------  ------------------  ---------  -------
        h1            0.1           0                   0          0
        h2            0.2     0.01563            0.003125    0.01316
        h3            0.4     0.12500            0.050000    0.21053
        h4            0.2     0.42188            0.084375    0.35526
        h5            0.1     1.00000            0.100000    0.42105  MAP ML

        The posterior is prior × likelihood, divided by that column's sum, 0.2375.

        Bayes: all of them, weighted by the posterior; their mean value is 0.7961
        MAP:   h5, for the highest posterior
        ML:    h5, for the highest likelihood

        Data:  3 rows of limes.csv
        Model: 5 hypotheses
        Prior: weights 0.1, 0.2, 0.4, 0.2, 0.1
    """)


def test_the_working_survives_underflow():
    write("limes.csv", "flavour\n" + "lime\n" * 700 + "cherry\n" * 1400)
    # 2^−2100 is 6.87e-633.
    assert re.search(r"h3 +0.4 +6.87e-633 +2.75e-633", printed(f"learn {CANDY}"))


def test_of_many_hypotheses_the_likeliest_are_shown():
    rows = (f"h{i},{i / 1000},{1 - i / 1000}\n" for i in range(1001))
    write("bags.csv", "hypothesis,lime,cherry\n" + "".join(rows))
    write("limes.csv", "flavour\nlime\ncherry\n")
    assert re.search(r"-\nh500 .* MAP ML\n", printed(f"learn {CANDY}"))


def test_decide():
    assert printed(f"decide {ADS} --by ad --loss square") == dedent("""\
        For the rate of clicks among views, the best action runs from 0.31 (ad a) to
        0.46 (ad b).

        Over 2 groups, the expected loss is 0.002289 on average and 0.004577 in all.

        ad  action  expected_loss
        --  ------  -------------
        a     0.31       0.002118
        b     0.46       0.002459

        Data:  2 rows of ads.csv
        Model: binomial
        Prior: Beta(1, 1), the default
        Loss:  square
    """)


def test_compare_reads_as_advice():
    # B wins with probability 2/3, the best arm averages 3/4, and A may well be 0.
    text = prose(printed(f"compare {PAIR} --control A"))
    assert text.startswith(
        "B leads, but it is not settled: it is the best arm with probability 66.7%. "
        "If B is the wrong choice, expect it to cost about 0.25 in the rate of wins among games. "
        "Allowing for how likely that is, its expected loss is 0.0833, against 0.25 for A. "
        "B beats the control, A, with probability 66.7%; its lift is +33% "
    )
    assert text.index("p_best") < text.index("Against the control, A") < text.index("p_beats_")


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("A,100,10000\nB,900,10000", "Choose B: it is the best arm with probability over 99.99%."),
        ("A,100,10000\nB,900,10000", "<1e-9 "),
        ("A,100,10000\nB,900,10000", ">0.999999999 "),
        ("A,5,10\nB,5,10", "There is nothing to choose between arms A and B so far."),
        ("1,1,10\n2,5,10", "Choose arm 2:"),
        ("A,0,0\nB,5100,10000\nC,5090,10000", "choose B. A is likelier to be best"),
    ],
)
def test_compare_says_how_sure(rows, words):
    write("pair.csv", f"arm,wins,games\n{rows}\n")
    assert words in prose(printed(f"compare {PAIR}"))


def test_compare_says_when_a_lift_has_no_meaning():
    write("effects.csv", "arm,effect,se\nA,0.1,1\nB,3,1\n")
    text = prose(printed("compare effects.csv --outcome effect --se se --arm arm --control A"))
    assert "A relative lift has no meaning" in text
    assert "lift_low" not in text


@pytest.mark.parametrize(
    ("command", "opening"),
    [
        (f"predict {CANDY}", "The next flavour is most likely lime, with probability 79.6%."),
        (
            "learn limes.csv --outcome flavour --success lime",
            "The share of lime in flavour is about 0.8000, and between 0.3976 and 0.9937",
        ),
        (f"learn {ADS} --by ad", "The rate of clicks among views is highest for ad b (about 0.46)"),
        ("learn past.csv --outcome risk", "The commonest risk is good. Its share is about 0.6429"),
        (f"predict {ADS} --next 198", "Expect the clicks in the next 198 views to be about 76,"),
        (f"plan {PAIR} --cost 1", "Act now, and choose B:"),
        (f"plan {PAIR} --cost 1 --scale 1000", "Gather more data:"),
        (f"plan {ADS} --by ad --loss square --cost 1", "Act now: in all 2 groups"),
        (
            "classify past.csv new.csv --outcome risk --loss costs.csv",
            "The best action is reject for 2 rows.",
        ),
    ],
)
def test_the_first_sentence_answers_the_question(command, opening):
    assert prose(printed(command)).startswith(opening)


def test_a_tie_is_said():
    write("coin.csv", "heads\nyes\nno\n")
    text = printed("decide coin.csv --outcome heads --loss zero-one --on next")
    assert "Another action is just as good." in text


def test_the_learned_prior_is_named():
    write("ads.csv", "ad,clicks,views\n" + "".join(f"{i},{5 * i},50\n" for i in range(1, 9)))
    text = prose(printed(f"learn {ADS} --by ad --prior 'learn(ml)'"))
    assert re.search(r"Prior: Beta\(.*learned from 8 groups", text)


def test_a_rough_prior_has_only_the_digits_that_mean_something():
    write("ads.csv", "ad,clicks,views\n" + "".join(f"{i},{5 * i},50\n" for i in range(1, 9)))
    text = prose(printed(f"learn {ADS} --by ad --prior learn"))
    assert re.search(r"Prior: about Beta\(\d\.\d\d?, \d\.\d\d?\), learned", text)
    write("far.csv", "g,x,se\n" + "".join(f"{i},{10**6 + 3 * i + 2},1\n" for i in range(-3, 4)))
    text = prose(printed("learn far.csv --outcome x --se se --by g --prior learn"))
    assert re.search(r"Prior: about Normal\(1000002(\.0)?, \d\.\d\d?\), learned", text)


def test_a_default_that_is_seldom_meant_is_pointed_out():
    plan = f"plan {ADS} --arm ad --cost 1"
    assert "Set --scale" in prose(printed(plan))
    assert "Set --scale" not in prose(printed(f"{plan} --scale 1000"))
    decide = "decide ads.csv --outcome clicks --model count --loss absolute"
    assert "add --on next" in prose(printed(decide))
    assert "add --on next" not in prose(printed(f"{decide} --on next"))


def test_a_long_table_shows_its_ends():
    write("ads.csv", "ad,clicks,views\n" + "".join(f"ad{i:03},1,9\n" for i in range(500)))
    text = printed(f"learn {ADS} --by ad")
    assert text.index("ad000") < text.index("… 488 more rows") < text.index("ad499")


def test_a_large_mean_keeps_its_spread():
    write("clock.csv", "tick\n999999999\n1000000000\n1000000001\n" + "1000000000\n" * 6)
    # The interval is 1e9 ± t(0.975, 8)·0.5/3, which is 0.384.
    text = printed("learn clock.csv --outcome tick")
    assert "between 999,999,999.62 and 1,000,000,000.38" in prose(text)
    assert max(map(len, text.splitlines())) <= 80


def test_a_rare_rate_keeps_its_digits():
    write("ads.csv", "clicks,views\n122,10000000000\n")
    assert "about 1.230e-8" in prose(printed(f"learn {ADS}"))


@pytest.mark.parametrize("columns", [50, 80, 120])
def test_long_labels_give_way_and_numbers_do_not(columns, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(columns))
    rows = (f"{'広告 campaign ' * 9}{i},{123456 * i},123456789\n" for i in (1, 2))
    write("ads.csv", "ad,clicks,views\n" + "".join(rows))
    text = printed(f"learn {ADS} --by ad")
    assert max(map(cell_len, text.splitlines())) <= columns
    assert text.count("123,456,789") == 2
    assert not re.search(r"\d…|…[\d.,]{2}", text)


@pytest.mark.parametrize("key", ["mean", "low", "outcome", "bayes", "realised_loss", "*", "^a$"])
def test_a_group_column_may_share_a_name_with_the_answers(key):
    write("ads.csv", f"{key},arm,clicks,views\nx,A,1,9\nx,B,2,9\ny,A,3,9\ny,B,4,9\n")
    for verb in ("learn", "predict", "decide --loss square", "compare --arm arm --control A"):
        assert re.search(r"^y ", printed(f"{verb} {ADS} --by {key}"), re.MULTILINE)


@pytest.mark.parametrize(
    "verb",
    [
        "learn",
        "predict",
        "decide --loss zero-one --on next",
        "compare --success a --arm arm",
        "plan --success a --arm arm --cost 1",
        "learn --count absent",
        "learn --model",
    ],
)
def test_users_text_does_nothing_to_the_terminal(verb):
    name, outcome = f"{HOSTILE}.csv", f"out{HOSTILE}"
    labels = np.tile(["a", f"b{HOSTILE}", f"b{HOSTILE}", ""], 4)
    rows = (f"{i % 3}{HOSTILE},g{HOSTILE},{label}\n" for i, label in enumerate(labels))
    write(name, f"arm,by{HOSTILE},{outcome}\n" + "".join(rows))
    stray = [HOSTILE] * verb.endswith("--model")
    _, out, err = run(verb, *stray, name, "--outcome", outcome, "--by", f"by{HOSTILE}")
    assert not CONTROL_CODES.search(out + err)
    assert "[red]" in out + err
