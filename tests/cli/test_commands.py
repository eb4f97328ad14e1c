"""The commands, their exit statuses, and what a terminal shows."""

import json
import os
import pty
import re
import select
import subprocess
from collections import Counter

import pytest
from conftest import PROGRAM
from jobs import COMMAS, SCALE, column_of, job


def succeed(clyoke, *args):
    done = clyoke.call(*args)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


class Terminal:
    """A run of commas.cl over a pipe, with standard error on a terminal."""

    def __init__(self, clyoke, *args):
        self.screen, device = pty.openpty()
        self.shown = b""
        self.process = clyoke.start(
            "run", COMMAS, *args, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=device
        )
        os.close(device)

    def read(self):
        assert select.select([self.screen], [], [], 120)[0], self.shown
        try:
            more = os.read(self.screen, 4096)
        except OSError:  # The other end has closed.
            more = b""
        self.shown += more
        return more

    def finish(self, stdin=b""):
        output, _ = self.process.communicate(stdin, timeout=120)
        while self.read():
            pass
        os.close(self.screen)
        assert self.process.returncode == 0, self.shown
        return output


def test_version(clyoke):
    assert re.fullmatch(r"clyoke \d+\.\d+\.\d+\n", succeed(clyoke, "--version"))


@pytest.mark.parametrize("command", ["run", "jobs", "new", "devices"])
def test_help_covers_each_command(clyoke, command):
    assert re.search(rf"^  {command} ", succeed(clyoke, "--help"), re.MULTILINE)
    assert f"clyoke {command}" in succeed(clyoke, command, "--help")


def test_a_job_file_has_its_own_help(clyoke):
    text = succeed(clyoke, "run", job("window"), "--help")
    assert "A weighted sum of each value's neighbours" in text
    assert re.search(r"before .*default 2.*neighbours on the left", text)
    assert re.search(r"Inputs.*\bx .*int.*Outputs.*\by .*long", text, re.DOTALL)


def test_a_bare_kernel_has_its_own_help(clyoke):
    assert re.search(r"factor .*required", succeed(clyoke, "run", SCALE, "--help"))


def test_jobs_lists_ready_jobs_and_then_starters(clyoke):
    ready, starters = (
        set(re.findall(r"^  (\S+) +\S", part, re.MULTILINE))
        for part in succeed(clyoke, "jobs").split("Starters")
    )
    assert ready >= {"nearest", "xor", "window-sum", "gemm"}
    assert starters >= {"lines", "array"}


def test_new_gives_a_copy_that_is_the_users_own(clyoke):
    listed = succeed(clyoke, "new", "xor", "my jobs/flip").splitlines()
    assert sorted(listed) == sorted(
        str(path.relative_to(clyoke.folder)) for path in clyoke.folder.glob("my jobs/flip/*")
    )
    path = clyoke.folder / "my jobs/flip/job.toml"
    path.write_text(re.sub(r"(?m)^about = .*", 'about = "Mine now"', path.read_text(), count=1))
    for name in ["my jobs/flip", "my jobs/flip/job.toml"]:
        assert "Mine now" in succeed(clyoke, "run", name, "--help")


def test_new_overwrites_nothing(clyoke):
    mine = clyoke.write("mine/job.toml", "precious")
    assert clyoke.call("new", "xor", "mine").returncode == 2
    assert list(mine.parent.iterdir()) == [mine]
    assert mine.read_text() == "precious"


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ([], "command is missing"),
        (["walk"], "'walk' is not a command"),
        (["run"], "usage: clyoke run JOB"),
        (["new", "xor"], "usage: clyoke new JOB DIR"),
        (["new", "xorr", "mine"], "nearest"),
        (["devices", "extra"], "'extra'"),
        (["run", "neerest"], "did you mean 'nearest'"),
        (["run", "absent.cl"], "absent.cl"),
        (["run", COMMAS, "absent.log"], "absent.log: No such file"),
        (["run", COMMAS, "--speed"], "speed"),
        (["run", COMMAS, "--chunk"], "chunk"),
        (["run", COMMAS, "--header=false"], "--header takes no value"),
        (["run", COMMAS, "--chunk", "0"], "--chunk takes a whole number"),
        (["run", COMMAS, "--cpu-threads", "1.5"], "--cpu-threads takes a whole number"),
        (["run", COMMAS, "--output-format", "xls"], "xls"),
        (["run", COMMAS, "--report", "absent/report.json"], "absent/report.json"),
    ],
)
def test_bad_arguments(clyoke, args, message):
    done = clyoke.call(*args)
    assert (done.returncode, done.stdout) == (2, b"")
    assert done.stderr.startswith(b"clyoke: ")
    assert message in done.stderr.decode()


@pytest.mark.parametrize("args", [["devices"], ["run", COMMAS]])
def test_without_a_driver_it_says_what_to_install(clyoke, args):
    done = clyoke.call(*args, env={"OCL_ICD_VENDORS": str(clyoke.folder), "OCL_ICD_FILENAMES": ""})
    assert done.returncode == 2
    assert b"pocl-opencl-icd" in done.stderr


def test_a_closed_standard_input_does_not_hang_the_run(clyoke):
    done = subprocess.run(
        ["sh", "-c", 'exec "$0" run "$1" <&-', PROGRAM, COMMAS],
        env=clyoke.env,
        capture_output=True,
        timeout=30,
        check=False,
    )
    assert done.stdout == b""
    assert done.returncode == 0 or b"standard input" in done.stderr


def test_the_report_accounts_for_every_record(clyoke):
    output, report = clyoke.report(COMMAS, "--chunk", 10, stdin=b"a,b\n" * 95)
    assert output == column_of([1] * 95)
    listed = json.loads(succeed(clyoke, "devices", "--json"))
    assert [(d["id"], d["name"]) for d in report["devices"]] == [
        (d["id"], d["name"]) for d in listed
    ]
    sums = Counter()
    for device in report["devices"]:
        sums.update(records=device["records"], chunks=device["chunks"])
    assert sums == {"records": 95, "chunks": 10}
    assert report["records"] == 95
    assert report["wall_s"] > 0


def test_the_report_cannot_replace_the_results(clyoke):
    assert "same.tsv" in clyoke.error(COMMAS, "-o", "same.tsv", "--report", "same.tsv")


def test_a_terminal_gets_progress_and_a_summary(clyoke):
    terminal = Terminal(clyoke, "--chunk", 1)
    terminal.process.stdin.write(b"a,b\n" * 3)
    terminal.process.stdin.flush()
    while not re.search(rb"3 records \| 0:0 \S+/s \| 0:1 \S+/s", terminal.shown):
        assert terminal.read(), terminal.shown
    assert terminal.finish() == column_of([1, 1, 1])
    headline, *devices = terminal.shown.split(b"\x1b[K")[-1].decode().splitlines()
    assert headline.startswith("commas: 3 records in ")
    assert [line.split()[0] for line in devices] == ["0:0", "0:1"]


def test_the_summary_says_why_a_device_took_no_work(clyoke):
    terminal = Terminal(clyoke)
    assert terminal.finish(b"a,b\n") == b"1\n"
    assert len(re.findall(rb"no work: \w+", terminal.shown)) == 1


def test_quiet_leaves_the_terminal_blank(clyoke):
    terminal = Terminal(clyoke, "--quiet")
    assert terminal.finish(b"a,b\n") == b"1\n"
    assert terminal.shown == b""


def test_a_script_gets_neither_progress_nor_a_summary(clyoke):
    done = clyoke.call("run", COMMAS, stdin=b"a,b\n")
    assert (done.returncode, done.stdout, done.stderr) == (0, b"1\n", b"")


def test_a_parameter_given_as_an_option_is_explained(clyoke):
    assert "parameter is given as NAME=VALUE" in clyoke.error("window-sum", "--before", 3)
