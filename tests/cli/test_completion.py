"""packaging/clyoke.bash, in an interactive bash that is sent the keys."""

import re
import subprocess

import pytest
from conftest import PROGRAM, ROOT
from jobs import KERNELS

# Tab completes and notes the offers. Ctrl-T notes the line as it then stands, and drops it.
START_UP = r"""
source "$COMPLETION"
noting() { _clyoke "$@"; printf '%s\n' "${COMPREPLY[@]}" >"$NOTES/offers"; }
complete -F noting clyoke
bind -x '"\C-t": printf %s "$READLINE_LINE" >"$NOTES/line"; READLINE_LINE=exit'
"""

JOB = """
format = 1
source = "k.cl"
[params]
mode = { choices = ["fast", "very slow", "$(touch ran)"], default = "fast" }
exact = { default = false }
margin = { default = "exact || 1" }
[tune]
WIDTH = { values = [16, 32], gpu = 32, cpu = 16 }
[buffers]
x = { role = "input", type = "int" }
y = { role = "output", type = "int" }
[[run]]
kernel = "k"
global = ["count"]
"""


@pytest.fixture
def tab(clyoke, tmp_path_factory):
    """Types `clyoke`, the text and a Tab. Returns what the text has become, and the offers."""
    notes = tmp_path_factory.mktemp("notes")
    (notes / "rc").write_text(START_UP)
    clyoke.write("my job/job.toml", JOB)
    for name in ["my job/k.cl", "my data.txt", "sums.cl", "sums.txt", "$(touch ran).log"]:
        clyoke.write(name, "")
    env = clyoke.env | {
        "PATH": f"{PROGRAM.parent}:{clyoke.env['PATH']}",
        "HOME": str(clyoke.folder),
        "HISTFILE": "",
        "INPUTRC": "/dev/null",
        "TERM": "dumb",
        "COMPLETION": str(ROOT / "packaging" / "clyoke.bash"),
        "NOTES": str(notes),
    }

    def press(text):
        done = subprocess.run(
            ["bash", "--rcfile", notes / "rc", "-i"],
            input=f"clyoke {text}\t\x14\n".encode(),
            cwd=clyoke.folder,
            env=env,
            capture_output=True,
            start_new_session=True,
            timeout=300,
            check=True,
        )
        assert not re.search(rb"bash: (?!cannot set terminal|no job control)", done.stderr)
        assert not (clyoke.folder / "ran").exists()
        line = (notes / "line").read_text().removeprefix("clyoke ")
        return line, set((notes / "offers").read_text().splitlines()) - {""}

    return press


@pytest.mark.parametrize(
    ("text", "offers"),
    [
        ("", "run batch check tune bench jobs new devices"),
        ("batch --p", "--platform --parallel"),
        ("run --che", "--checkpoint-every"),
        ("new ne", "nearest"),
        ("run su", "sums.cl"),
        ("run xor su", "sums.cl sums.txt"),
        ("run xor --chunk ", ""),
        ("run --device ", "gpu cpu all 0:0 0:1"),
        ("run --platform ", "0"),
        ("run --input-format ", "npy csv tsv raw parquet arrow jsonl"),
        ("run --empty-rows ", "skip missing"),
        ("run --first-row ", "header data"),
        ("run --output-format=", "npy csv tsv raw parquet arrow jsonl png"),
        ("run 'my job' exact=", "true false"),
        ("run 'my job' margin=", ""),
        ("tune --device cpu my\\ job WIDTH=", "16 32"),
        ("run 'my job' y", ""),
        ("devices ", ""),
    ],
)
def test_offers(tab, text, offers):
    assert tab(text)[1] == set(offers.split())


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        ("--v", "ersion "),
        ("check window-", "sum "),
        ("run my\\ j", "ob/"),
        ("run ~/my\\ job mo", "de="),
        ('run "my job" mode=v', "ery\\ slow "),
        ("run 'my job' 'mode=v", "ery slow' "),
        ("run 'my job' --sweep mode=fast,f", "ast "),
        ("run 'my job' x=my\\ d", "ata.txt "),
        ("run xor 'my d", "ata.txt' "),
        ("run xor -o y=~/my\\ d", "ata.txt "),
        ("run xor --header --report sums.t", "xt "),
        ("run --device gpu,0:1", " "),
        ("run --device=gpu,c", "pu "),
        (f"run '{KERNELS}' --kernel subtract_previous x", "="),
    ],
)
def test_the_line_is_completed(tab, text, rest):
    assert tab(text)[0] == text + rest


def test_each_flag_in_the_help_is_offered(clyoke, tab):
    flags = re.findall(r"(?m)^  (?:-\w,)? +(--\S+)", clyoke.call("check", "--help").stdout.decode())
    assert "--deep" in flags
    assert tab("check xor --")[1] == set(flags)


def test_no_word_is_evaluated(tab):
    for word in ["$(touch ran)", "`touch ran`", "-a[$(touch ran)]"]:
        for typed in (f"'{word}'", f'"{word}"'):
            tab(f"run {typed} --kernel {typed} {typed} x={typed}/")
            tab(f"run xor {typed}/")
            tab(f"{typed} ")
    quoted = r"\$\(touch\ ran\)"
    assert tab(r"run xor \$\(t")[0] == f"run xor {quoted}.log "
    assert tab(r"run 'my job' mode=\$")[0] == f"run 'my job' mode={quoted} "
