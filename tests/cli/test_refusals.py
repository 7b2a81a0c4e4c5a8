"""Bad input is one message in the command line's own words, and status 2."""

from pathlib import Path

import pytest

from priorwise import report
from tests.cli.running import FILES, run

ADS = "ads.csv --outcome clicks --trials views"


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("lern ads.csv", 'Did you mean "learn"?'),
        ("learn", "Give a value for FILE. See priorwise learn --help."),
        ("learn ads.csv", "with --outcome"),
        ("learn absent.csv --outcome x", "absent.csv"),
        ("learn ads.csv --outcome click", 'Did you mean "clicks"?'),
        (f"learn {ADS} --bye ad", "Did you mean --by?"),
        (f"learn {ADS} --mass 95", "--mass must be"),
        (f"learn {ADS} --mass most", '"most" into a number'),
        (f"learn {ADS} --format xml", '"table", "csv", "json"'),
        (f"learn {ADS} --output out.txt", "must end in"),
        (f"predict {ADS} --next 2.5", "--next must be a whole number"),
        (f"decide {ADS}", "Give a value for --loss."),
        (f"decide {ADS} --loss sqare", "Did you mean square?"),
        (f"decide {ADS} --loss square --actions 1,nan", "--actions must be"),
        (f"compare {ADS} --arm ad --control c", '--control "c" is not an arm'),
        (f"compare {ADS} --arm ad --costs 3", "Write ARM=COST"),
        (f"compare {ADS} --arm ad --costs a=dear", 'one number for "a"'),
        (f"compare {ADS} --arm ad --costs a=1,a=2", 'one number for "a"'),
        (f"plan {ADS} --arm ad --cost 0", "--cost must be"),
        (f"plan {ADS} --arm ad --cost 1 --scale -1", "--scale must be"),
        ("classify past.csv --outcome risk", "Give a value for NEW."),
        ("classify past.csv new.csv more.csv --outcome risk", "no use for more.csv"),
    ],
)
def test_one_message_and_status_2(command, said):
    status, out, err = run(command)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert err.startswith("error: ")
    assert said in err


@pytest.mark.parametrize(
    ("command", "victim"),
    [
        (f"learn {ADS}", "ads.csv"),
        ("learn limes.csv --outcome flavour --hypotheses bags.csv", "bags.csv"),
        ("decide past.csv --outcome risk --loss costs.csv", "costs.csv"),
        (f"decide {ADS} --loss square --on next --check pair.csv", "pair.csv"),
        ("classify past.csv new.csv --outcome risk", "new.csv"),
        ("classify past.csv new.csv --outcome risk --loss costs.csv", "costs.csv"),
    ],
)
def test_output_never_replaces_an_input(command, victim):
    status, _, err = run(command, "--output", victim)
    assert (status, Path(victim).read_text()) == (2, FILES[victim])
    assert "would overwrite an input" in err


def test_a_page_without_the_extra_is_refused_before_any_work(monkeypatch):
    monkeypatch.setattr(report, "find_spec", lambda name: None)
    status, _, err = run("learn absent.csv --outcome x --output page.html")
    assert status == 2
    assert 'pip install "priorwise[report]"' in err
