"""The command as a real process: its imports, pipes, terminal and signals."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from priorwise.cli import main, screen
from tests.cli.running import write

PRIORWISE = [sys.executable, "-m", "priorwise"]
HEAVY = ("altair", "pandas", "rich.console", "scipy.optimize", "scipy.stats", "sklearn")
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes, terminals and signals")


def loaded(code, modules):
    """Those of the modules that a fresh interpreter has loaded after running the code."""
    report = f"import sys; print(*(m for m in {modules!r} if m in sys.modules), file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", f"{code}\n{report}"], capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stderr.decode().split()


def test_the_library_loads_nothing_heavy():
    code = "import priorwise as pw, priorwise.report; pw.decide(pw.Beta(1, 2), pw.AbsoluteLoss())"
    assert loaded(code, (*HEAVY, "polars")) == []


def test_a_mean_waits_for_no_special_functions():
    code = "import priorwise as pw; pw.learn; pw.decide(pw.Beta([1, 3], 2), pw.SquareLoss())"
    assert loaded(code, ("scipy.special",)) == []


def test_help_loads_no_mathematics():
    code = "from priorwise.cli import main; main(['learn', '--help'])"
    assert loaded(code, ("numpy", "polars")) == []


def test_commands_load_only_what_they_use():
    commands = [
        "compare ads.csv --outcome clicks --trials views --arm ad",
        "classify past.csv new.csv --outcome risk",
    ]
    code = f"from priorwise.cli import main\nfor c in {commands}: assert not main(c.split())"
    assert loaded(code, HEAVY) == []


def test_standard_input_and_exact_text_whatever_the_locale():
    done = subprocess.run(
        [*PRIORWISE, "learn", "-", "--outcome", "sold", "--by", "town", "--format", "csv"],
        input="town,sold\n東京,yes\n東京,no\n".encode(),
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert done.stdout.decode().splitlines()[1].startswith("東京,2,0.5,")


@posix
def test_a_closed_pipe_is_quiet():
    write("many.csv", "id,sold\n" + "".join(f"{i},yes\n" for i in range(5000)))
    command = [*PRIORWISE, "predict", "many.csv", "--outcome=sold", "--by=id", "--format=json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(10)
        process.stdout.close()
        assert b"Error" not in process.stderr.read()
    assert process.returncode == 141


@posix
def test_ctrl_c_stops_work_that_does_not_listen():
    # Hashing this would take hours, and Python sees no signal until it returns.
    code = (
        "import hashlib, sys, priorwise.cli as cli, priorwise.cli.running as running\n"
        "def run(_): print(flush=True); hashlib.pbkdf2_hmac('sha256', b'', b'', 2**31 - 1)\n"
        "running.run = run\n"
        "sys.exit(cli.main())"
    )
    command = [sys.executable, "-c", code]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            time.sleep(0.1)
            process.send_signal(signal.SIGINT)
            assert (process.wait(20), process.stderr.read()) == (130, b"")
        finally:
            process.kill()


@posix
def test_a_terminal_sees_progress_and_ctrl_c_clears_it():
    import pty

    keyboard, terminal = pty.openpty()
    command = [*PRIORWISE, "learn", "-", "--outcome", "sold"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=terminal) as process:
        try:
            os.close(terminal)
            shown = b""
            while b"Reading" not in shown:
                shown += os.read(keyboard, 1000)
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == 130
            shown += os.read(keyboard, 10_000)
        finally:
            process.kill()
            os.close(keyboard)
    assert shown.endswith((b" \r", b"\r\x1b[K"))
    assert b"Traceback" not in shown


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_one_message(capsys, monkeypatch):
    with Path("/dev/full").open("w") as full, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", full)
        assert main(["learn", "past.csv", "--outcome", "job"]) == 2
    assert capsys.readouterr().err.startswith("error: Cannot write to standard output")


def test_a_log_sees_no_progress(capsys, monkeypatch):
    monkeypatch.setattr(screen, "_SECONDS_BEFORE_PROGRESS", 0)
    with screen.Progress() as progress:
        progress.reading("sales.csv", 1000)
        time.sleep(0.05)
    assert capsys.readouterr().err == ""


def test_csv_on_a_terminal_is_harmless(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    screen.emit("ad\n\x1b[2J\n")
    assert capsys.readouterr().out == "ad\n\\x1b[2J\n"
