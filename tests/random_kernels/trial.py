"""All that is done with some seeds, in a process of their own."""

import os
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import oracle
from footprints import check_footprints
from generate import generate
from opencl import Device
from runs import Run, run_together, write_case

STRAY_EVERY = 4
OCLGRIND = "/usr/lib/oclgrind/liboclgrind-rt-icd.so"
# PoCL then builds each kernel once for all group sizes, and does not optimise it.
QUICK_BUILDS = {
    "POCL_WORK_GROUP_SPECIALIZATION": "0",
    "POCL_WORK_GROUP_METHOD": "loops",
    "POCL_EXTRA_BUILD_FLAGS": "-cl-opt-disable",
}


@dataclass(frozen=True)
class Settings:
    clyoke: Path
    # Its options that select devices.
    selection: list[str]
    oracle: str
    checks_runs: bool
    checks_footprints: bool
    # One run from files, in the widened form.
    only_widening: bool
    is_quick: bool
    # Where failures are kept.
    folder: Path


@dataclass
class Outcome:
    seed: int
    problems: list[str] = field(default_factory=list)
    # Why it ran whole, if nothing in it calls for that.
    needlessly_whole: str = ""
    # Words to count it under.
    tally: list[str] = field(default_factory=list)


def open_oracle(settings, scratch):
    """Changes this process's environment, which drivers read when they load."""
    os.environ.update(QUICK_BUILDS if settings.is_quick else {})
    if settings.oracle != "oclgrind":
        return Device(settings.oracle)
    (scratch / "oclgrind.icd").write_text(OCLGRIND)
    os.environ.pop("OCL_ICD_FILENAMES", None)
    os.environ["OCL_ICD_VENDORS"] = str(scratch / "oclgrind.icd")
    os.environ.update(OCLGRIND_BUILD_OPTIONS="-cl-opt-disable", OCLGRIND_NUM_THREADS="1")
    return Device("0:0")


def consult_oracle(device, cases, outcomes, wants_plain):
    """The recording of each case that is fit for use, with the plain launch's results."""
    recordings = {}
    text = oracle.RECORDER + oracle.joined(case.recording_source for case in cases)
    with device.program(text) as program, device.buffer(oracle.empty_trail()) as trail:
        for case in cases:
            try:
                recordings[case.seed] = oracle.record(device, program, case, trail)
            except oracle.GeneratorError as error:
                outcomes[case.seed].problems.append(f"generator: {error}")
    if not wants_plain:
        return recordings
    with device.program(oracle.joined(case.source for case in cases)) as program:
        for case in cases:
            if recording := recordings.get(case.seed):
                results = oracle.plain_results(device, program, case)
                if not all(np.array_equal(results[k], recording.results[k]) for k in results):
                    outcomes[case.seed].problems.append("oracle: its two launches differ")
                recording.results = results
    return recordings


def widened_runs(device, cases, scratch):
    with device.program(oracle.joined(case.source for case in cases)) as program:
        for case in cases:
            folder, results = scratch / str(case.seed), oracle.plain_results(device, program, case)
            write_case(folder, case, case.source)
            save_expected(folder, results)
            yield Run(case, "files", folder, results)


def save_expected(folder, results):
    for name, values in results.items():
        np.save(folder / f"expected-{name}.npy", values)


def runs_of(case, recording, folder):
    save_expected(folder, recording.results)
    runs = [Run(case, way, folder, recording.results) for way in ("files", "pipe")]
    if case.seed % STRAY_EVERY == 0 and recording.visitors:
        victim = recording.visitors[-1 - case.seed % 3 * (len(recording.visitors) - 1) // 2]
        write_case(folder / "stray", case, case.stray_source(victim))
        runs.append(Run(case, "stray", folder / "stray"))
    return runs


def tally(run, outcome):
    if run.way == "stray":
        outcome.tally.append("stray accesses named")
        return
    report = run.report
    chunks = [device["chunks"] for device in report["devices"] if device["chunks"]]
    reason = report["whole_reason"]
    how = "whole" if reason else "in one chunk" if sum(chunks) == 1 else "in chunks"
    outcome.tally.append(f"from {run.way}: {how}")
    outcome.tally += [f"from {run.way}: on several devices"] * (len(chunks) > 1)
    for kernel in (kernel for device in report["devices"] for kernel in device["kernels"]):
        form = "widened" if kernel["lanes"] > 1 else "not widened: "
        outcome.tally.append(f"kernels {form}{kernel['obstacle'].split(': ')[-1]}")
    if reason and not run.case.obstacles:
        outcome.needlessly_whole = reason


def keep(settings, case, folder, runs, outcome):
    selection = settings.selection
    lines = ["#!/bin/sh", 'cd "$(dirname "$0")"', f'CLYOKE="${{CLYOKE:-{settings.clyoke}}}"']
    lines += [f"({'cd stray; ' * (run.way == 'stray')}{run.command(selection)})" for run in runs]
    (folder / "run.sh").write_text("\n".join(lines) + "\n")
    notes = [*outcome.problems, outcome.needlessly_whole, ", ".join(sorted(case.features))]
    (folder / "problems.txt").write_text("".join(f"{note}\n" for note in notes if note))
    shutil.rmtree(settings.folder / folder.name, ignore_errors=True)
    shutil.copytree(folder, settings.folder / folder.name)


def check_and_plan(settings, device, cases, outcomes, scratch):
    """Checks the footprints, and returns the runs to make."""
    recordings = consult_oracle(device, cases, outcomes, settings.checks_runs)

    runs = []
    for case in cases:
        folder, outcome = scratch / str(case.seed), outcomes[case.seed]
        write_case(folder, case, case.source)
        outcome.tally += ["meant to stream"] * (not case.obstacles)
        if not (recording := recordings.get(case.seed)):
            continue
        if settings.checks_footprints:
            tool = settings.clyoke.with_name("print_bounds")
            misses = list(check_footprints(tool, folder, case, recording))
            outcome.problems += [f"footprint: {miss}" for miss in misses]
            outcome.tally += ["footprints that hold"] * (not misses)
        runs += runs_of(case, recording, folder) if settings.checks_runs else []
    return runs


def try_seeds(settings, seeds):
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        # Caches would grow by gigabytes.
        for cache in ("POCL_CACHE_DIR", "CUDA_CACHE_PATH", "CLYOKE_CACHE"):
            os.environ[cache] = str(scratch / cache)
        env = os.environ | (QUICK_BUILDS if settings.is_quick else {})
        cases, outcomes = list(map(generate, seeds)), {seed: Outcome(seed) for seed in seeds}
        device = open_oracle(settings, scratch)
        if settings.only_widening:
            env["CLYOKE_WIDEN"] = "always"
            runs = list(widened_runs(device, cases, scratch))
        else:
            runs = check_and_plan(settings, device, cases, outcomes, scratch)

        problems = run_together(settings.clyoke, settings.selection, runs, env) if runs else []
        for run, problem in zip(runs, problems):
            if problem:
                outcomes[run.case.seed].problems.append(f"{run.way}: {problem}")
            else:
                tally(run, outcomes[run.case.seed])
        for case in cases:
            if outcomes[case.seed].problems or outcomes[case.seed].needlessly_whole:
                own = [run for run in runs if run.case is case]
                keep(settings, case, scratch / str(case.seed), own, outcomes[case.seed])
        return list(outcomes.values())
