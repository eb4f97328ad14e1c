"""Runs the manual's examples and follows its links. docs/testing.md has the conventions."""

import os
import re
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from conftest import PROGRAM, ROOT, layer

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]

FENCE = re.compile(
    r"^(?P<excuse><!-- not run: .+ -->\n)?```(?P<language>\w*)\n(?P<text>(?s:.*?))^```$",
    re.MULTILINE,
)
FILE_NAME = re.compile(r"(?://|#) ([\w./-]+\.\w+)\n")
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.MULTILINE)
# A synopsis has JOB, FILE or DIR where an example has a name.
CALL = re.compile(r"\bclyoke(-mpi)? (run|check|tune|bench|batch|new) (?![A-Z]{3,}\b)")

LOG = """\
session 4711 opened for ada
read 512 bytes from disk 2 in ms=0.25
kernel: Out of memory, killed process 99, 100, 101, 102, 103
session 4711 closed
"""
TEMPLATES = """\
session <*> opened for <*>
session <*> closed
read <*> bytes from disk <*> in ms=<*>
"""
# What a reader is taken to have already.
INPUTS = {
    "server.log": LOG,
    "templates.txt": TEMPLATES,
    "disk.img": "any bytes at all",
    "in.npy": np.arange(1000, dtype=np.float32),
    "a.npy": np.arange(12, dtype=np.float32).reshape(4, 3),
    "b.npy": np.arange(6, dtype=np.float32).reshape(3, 2),
}


@dataclass
class Shell:
    """A reader's terminal, which stays in the folder that a command moves to."""

    folder: Path
    env: dict

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.write_text(content)
        else:
            np.save(path, content)

    def run(self, command):
        """The exit status, and all that was printed."""
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", f"trap 'pwd > \"$LAST_FOLDER\"' EXIT\n{command}"],
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=300,
            check=False,
        )
        self.folder = Path(Path(self.env["LAST_FOLDER"]).read_text().rstrip("\n"))
        return done.returncode, done.stdout.decode(errors="replace")


@pytest.fixture
def shell(tmp_path, two_devices):
    (tmp_path / "page").mkdir()
    # The environment of scripts/setup has Polars and DuckDB.
    folders = [
        PROGRAM.parent,
        PROGRAM.parent / "venv" / "bin",
        Path(sys.executable).parent,
        os.environ["PATH"],
    ]
    env = two_devices | {
        "PATH": os.pathsep.join(map(str, folders)),
        "POCL_DEVICES": two_devices["POCL_DEVICES"].split()[0],
        "CLYOKE_CACHE": str(tmp_path / "cache"),
        "LAST_FOLDER": str(tmp_path / "last-folder"),
        "LC_ALL": "C",
        # Ranks stay on this machine, whoever runs them and however few cores it has.
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "OMPI_MCA_pml": "ob1",
        "OMPI_MCA_btl": "self,vader",
        "OMPI_MCA_oob_tcp_if_include": "lo",
    }
    return Shell(tmp_path / "page", env)


def squeezed(text):
    """A page may set columns with spaces where the program has tabs."""
    return "\n".join(" ".join(line.split()) for line in text.strip().splitlines())


def pattern_of(shown):
    pieces = re.split(r"\s*\.\.\.\s*", squeezed(shown))
    return re.compile(".*".join(map(re.escape, pieces)), re.DOTALL)


def statuses_for(shown):
    if re.search(r"^(clyoke: (?!warning)|\d+ findings? )", shown, re.MULTILINE):
        return 1, 2
    # A loop that runs out of steps warns and fails. A reader such as `head` may leave early.
    return (0, 1) if "clyoke: warning" in shown else (0, 128 + signal.SIGPIPE)


def replay(session, shell):
    before, *rest = COMMAND.split(session)
    assert not before, "a console block starts with a command"
    for command, shown in zip(rest[::2], rest[1::2], strict=True):
        status, printed = shell.run(command)
        story = f"$ {command}\n{printed}"
        assert status in statuses_for(shown), story
        assert not shown.strip() or pattern_of(shown).fullmatch(squeezed(printed)), story


def named(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@named([page for page in PAGES if "```console" in page.read_text()])
def test_examples_print_what_is_shown(page, shell):
    text = page.read_text()
    if page.name == "examples.md":
        shutil.copytree(ROOT / "examples", shell.folder, dirs_exist_ok=True)
    else:
        for name, content in INPUTS.items():
            if re.search(rf"\b{re.escape(name)}", text):
                shell.write(name, content)
    for block in FENCE.finditer(text):
        if block["excuse"]:
            continue
        if block["language"] == "console":
            replay(block["text"], shell)
        elif name := FILE_NAME.match(block["text"]):
            shell.write(name[1], block["text"])


@named(PAGES)
def test_no_example_escapes(page):
    text = page.read_text()
    unrun = re.findall(r"^(?: {4}|\s*```).*", FENCE.sub("", text), re.MULTILINE)
    waiting = []
    for block in FENCE.finditer(text):
        if block["excuse"]:
            assert re.search("GPU|root|Slurm", block["excuse"])
        elif block["language"] == "console":
            waiting = []
        elif FILE_NAME.match(block["text"]):
            waiting.append(block["text"])
        elif block["language"] not in ("cpp", "pycon"):
            unrun.append(block["text"])
    assert not waiting, "no command follows these files"
    for piece in unrun:
        assert not CALL.search(piece), "a command belongs in a console block"
        assert not re.search(r"kernel void|\[\[run]]|^\s*```", piece), "this block needs a name"


@named([page for page in PAGES if "```cpp" in page.read_text()])
def test_cpp_is_quoted_from_a_program_that_test_package_runs(page):
    program = squeezed("".join(path.read_text() for path in DOCS.glob("*/main.cpp")))
    for block in FENCE.finditer(page.read_text()):
        if block["language"] == "cpp":
            assert pattern_of(block["text"]).search(program), block["text"]


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)", FENCE.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    prose = re.sub(r"`[^`\n]+`", "", FENCE.sub("", page.read_text()))
    return [link for link in re.findall(r"]\(([^)]+)\)", prose) if "://" not in link]


@named([*PAGES, ROOT / "third_party" / "README.md"])
def test_links_resolve(page):
    for link in links_of(page):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target), link


def test_the_readme_lists_every_page():
    listed = {ROOT / link.partition("#")[0] for link in links_of(ROOT / "README.md")}
    assert set(DOCS.glob("*.md")) <= listed


def kernel(arguments, body):
    return f"kernel void f({arguments}) {{ size_t i = get_global_id(0); {body} }}"


def under_layer(command, **settings):
    return (
        " ".join(f"{name}='{value}'" for name, value in layer(**settings).items()) + " " + command
    )


INTS = "global const int* x, global int* y"
FAULTY_FILES = {
    "n.txt": "1\n2\n3\n4\n5\n",
    "copy.cl": kernel(INTS, "y[i] = x[i];"),
    "scatter.cl": kernel(INTS, "y[x[i]] = 1;"),
    "wild.cl": kernel(INTS, "y[i << 40] = x[i];"),
    "no-input.cl": kernel("global int* y", "y[i] = 1;"),
    "no-space.cl": kernel("const int* x, int* y", "y[i] = x[i];"),
    "pair.cl": kernel(INTS + ", global const int* z", "y[i] = x[i] + z[i];"),
    "local.cl": kernel(INTS + ", local int* tile", "y[i] = x[i];"),
    "factor.cl": kernel(INTS + ", int factor", "y[i] = factor * x[i];"),
    "sum.cl": kernel(INTS, "y[0] = x[0];"),
    "texture.cu": "__global__ void f(int* x, int* y) { y[0] = tex1D<int>(t, x[0]); }",
    "sum.toml": """source = "sum.cl"
        buffers.x = { role = "input", type = "int" }
        buffers.y = { role = "total", type = "int" }
        run = [{ kernel = "f", global = [5], local = [2] }]""",
    "no-swap.toml": """source = "sum.cl"
        buffers.x = { role = "state", type = "int", fill = 1, save = true }
        buffers.y = { role = "state", type = "int", fill = 1 }
        run = [{ kernel = "f", global = [1] }]
        loop.steps = 3""",
    "stuck.toml": """source = "sum.cl"
        buffers.x = { role = "state", type = "int", fill = 1 }
        buffers.y = { role = "state", type = "int", fill = 1, save = true }
        run = [{ kernel = "f", global = [1] }]
        loop = { steps = 3, until = "y == 0" }""",
}
MISTAKES = [
    "mkdir none; OCL_ICD_VENDORS=none/ clyoke devices",
    "POCL_CACHE_DIR=n.txt/cache clyoke devices",
    "clyoke run copy.cl n.txt --device gpu",
    "clyoke run copy.cl n.txt --local 1000000",
    "clyoke run copy.cl n.txt -o out.dat",
    "clyoke run copy.cl n.txt -o /dev/full --output-format tsv",
    "clyoke run copy.cl n.txt --resume",
    "clyoke run texture.cu n.txt",
    "cp n.txt n.dat; clyoke run copy.cl n.dat",
    "echo 1.5 | clyoke run copy.cl",
    r"printf '1\nND\n' | clyoke run copy.cl",
    r"printf 'price\n1,5\n2,5\n' | clyoke run copy.cl",
    "iconv -t UTF-16 n.txt | clyoke run copy.cl",
    *(f"clyoke run {name} n.txt" for name in ("wild.cl", "no-input.cl", "no-space.cl")),
    "clyoke run wild.cl n.txt --unchecked",
    "truncate -s 1T huge.bin; clyoke run scatter.cl huge.bin",
    *(f"clyoke run {name} n.txt" for name in ("local.cl", "factor.cl", "sum.toml")),
    "clyoke run pair.cl n.txt",
    "clyoke run stuck.toml",
    "clyoke run no-swap.toml",
    "python3 -c \"import numpy; numpy.savez('n.npz', [1])\"; clyoke run copy.cl n.npz",
    "clyoke run loop",
    "clyoke run loop nx=1000000 ny=1000000 -o r/",
    under_layer("clyoke run window-sum n.txt", no_fp64=True),
    under_layer("clyoke run copy.cl n.txt", fail_call="clEnqueueNDRangeKernel", fail_at=1),
    under_layer("clyoke run copy.cl n.txt --timeout 0.2", hang_at=1),
]


def test_troubleshooting_quotes_what_the_program_says(shell):
    for name, content in FAULTY_FILES.items():
        shell.write(name, content)
    messages = [squeezed(shell.run(command)[1]) for command in MISTAKES]
    quotes = re.findall(
        r"^\| `([^`]+)` \|", (DOCS / "troubleshooting.md").read_text(), re.MULTILINE
    )
    assert quotes
    unsaid = [quote for quote in quotes if not any(map(pattern_of(quote).search, messages))]
    assert not unsaid, "\n".join(messages)
