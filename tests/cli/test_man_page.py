"""packaging/clyoke.1, against the program's own help."""

import re
import subprocess

import pytest
from conftest import ROOT

FLAG = r"(?<![\w-])(?:--[a-z][a-z-]+|-[a-zA-Z]\b)"


@pytest.fixture
def page():
    command = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", ROOT / "packaging" / "clyoke.1"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    return done.stdout


def test_the_page_has_the_commands_and_flags_of_the_help_and_no_others(clyoke, page):
    commands = re.findall(r"(?m)^  (\w+) ", clyoke.call("--help").stdout.decode())
    assert "run" in commands
    section = page.split("\nCOMMANDS\n")[1].split("\nOPTIONS\n")[0]
    assert re.findall(r"(?m)^ {1,8}(\w+)", section) == commands

    helps = "".join(clyoke.call(command, "--help").stdout.decode() for command in commands)
    assert set(re.findall(FLAG, page)) == {*re.findall(FLAG, helps), "--version"}
