"""Runs cases through clyoke, and compares what comes out with the oracle's results."""

import json
import os
import re
import shlex
import subprocess
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from case import STRAY_MARK, Case

SECONDS_PER_RUN = 60


def input_files(case):
    """By the buffer's name. The first is the first input."""
    extension = {"raw": "bin", "npy": "npy"}[case.file_format]
    return {
        name: f"{name}.{'txt' if buffer.role == 'lines' else extension}"
        for name, buffer in case.buffers.items()
        if buffer.role in ("input", "lines", "table", "in-place")
    }


def write_case(folder, case, source):
    folder.mkdir(parents=True)
    (folder / "kernel.cl").write_text(source)
    if case.job_file:
        (folder / "job.toml").write_text(case.job_file)
    for name, file in input_files(case).items():
        if file.endswith(".npy"):
            np.save(folder / file, case.buffers[name].data)
        else:
            case.buffers[name].data.tofile(folder / file)


@dataclass
class Run:
    case: Case
    # files, pipe or stray
    way: str
    folder: Path
    expected: dict[str, np.ndarray] = field(default_factory=dict)

    @property
    def first_input(self):
        return input_files(self.case)["x"]

    def arguments(self, folder, pipe):
        """Those of `clyoke run`, with paths that start with `folder`."""
        case = self.case
        files = {name: folder / file for name, file in input_files(case).items()}
        first = files.pop("x")
        words = [folder / ("job.toml" if case.job_file else "kernel.cl")]
        first = pipe if self.way == "pipe" else first
        words.append(f"x={first}" if case.buffers["x"].role == "in-place" else first)
        words += [f"{name}={file}" for name, file in files.items()] + case.options
        if self.way == "pipe" and case.buffers["x"].role != "lines":
            words += ["--input-format", case.file_format]
        if self.way == "stray" and "n by default" in case.features:
            words.append(f"n={case.scalars['n']}")
        for name, buffer in case.buffers.items():
            if buffer.is_result:
                words += ["-o", f"{name}={folder}/{self.way}-{name}.npy"]
        return [*map(str, words), "--report", f"{folder}/{self.way}.json"]

    def command(self, selection):
        """For a shell in its folder."""
        feed = f"cat {self.first_input} | " * (self.way == "pipe")
        return f'{feed}"$CLYOKE" run {shlex.join(self.arguments(Path(), "-") + selection)}'

    @property
    def report(self):
        path = self.folder / f"{self.way}.json"
        return json.loads(path.read_text()) if path.exists() else None

    def problem(self, status, message):
        if self.way == "stray":
            place, target = f"kernel.cl:{self.case.line_of(STRAY_MARK)}", self.case.stray_target
            if status == 1 and all(re.search(rf"\b{word}\b", message) for word in (place, target)):
                return None
            return f"{place} leaves {target}, which gave status {status}: {message}"
        if status != 0:
            return f"status {status}: {message}"
        return next(filter(None, map(self.difference, self.expected)), None)

    def difference(self, name):
        buffer, wanted = self.case.buffers[name], self.expected[name]
        got = np.load(self.folder / f"{self.way}-{name}.npy").ravel()
        if buffer.is_length_inferred and len(got) < len(wanted):
            # The compiler may know a closer bound than the generator.
            got = np.pad(got, (0, len(wanted) - len(got)))
        if len(got) != len(wanted):
            return f"{name} has {len(got)} values, not {len(wanted)}"
        if buffer.role != "total" and got.dtype != wanted.dtype:
            return f"{name} is of {got.dtype}, not {wanted.dtype}"
        if len(wrong := np.flatnonzero(got != wanted)):
            at = wrong[0]
            return f"{name}[{at}] is {got[at]}, not {wanted[at]}; {len(wrong)} of {len(got)} differ"
        return None


def call(command, runs, **options):
    """The status, or "timeout", and standard error."""
    try:
        done = subprocess.run(
            command, capture_output=True, timeout=SECONDS_PER_RUN + 5 * runs, check=False, **options
        )
    except subprocess.TimeoutExpired as stopped:
        return "timeout", (stopped.stderr or b"").decode(errors="replace")
    return done.returncode, done.stderr.decode(errors="replace").strip()


def filled_pipe(stack, path):
    """Each input fits a pipe's buffer, so nothing has to feed it later."""
    reading, writing = os.pipe2(os.O_NONBLOCK)
    stack.callback(os.close, reading)
    data = path.read_bytes()
    assert os.write(writing, data) == len(data)
    os.close(writing)
    return reading


def run_together(program, selection, runs, env):
    """Each run's problem or None. One process makes them all, since drivers start slowly."""
    with ExitStack() as stack:
        piped = {k: run for k, run in enumerate(runs) if run.way == "pipe"}
        pipes = {k: filled_pipe(stack, run.folder / run.first_input) for k, run in piped.items()}
        lines = [run.arguments(run.folder, f"/dev/fd/{pipes.get(k)}") for k, run in enumerate(runs)]
        text = "".join(f"{shlex.join(line)}\n" for line in lines).encode()
        command = [program, "batch", "-", "--parallel", "1", *selection]
        status, errors = call(command, len(runs), input=text, env=env, pass_fds=[*pipes.values()])
    pieces = re.split(r"^clyoke: line (\d+): ", errors, flags=re.MULTILINE)
    messages = {int(number) - 1: text.strip() for number, text in zip(pieces[1::2], pieces[2::2])}

    # A batch tells only the highest status, and may have died. So it settles only what went well.
    problems, has_ended_well = [], status in (0, 1, 2)
    for k, run in enumerate(runs):
        has_run = k in messages or run.report is not None
        seen = run.problem(0 if run.report else 1, messages.get(k, errors[-500:]))
        problem = None
        if seen or (run.way == "stray" and status != 1):
            problem = run_alone(program, selection, run, env)
        if seen and has_run and not problem:
            problem = f"only in a batch: {seen}"
        problems.append(problem)
    if not has_ended_well and not any(problems):
        problems[0] = f"its batch ended with status {status}: {errors[-500:]}"
    return problems


def run_alone(program, selection, run, env):
    feed = (run.folder / run.first_input).read_bytes() if run.way == "pipe" else b""
    command = [program, "run", *run.arguments(Path(), "-"), *selection]
    return run.problem(*call(command, 1, input=feed, env=env, cwd=run.folder))
