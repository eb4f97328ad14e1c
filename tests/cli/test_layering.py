"""The rules of docs/architecture.md, held against the sources."""

import re

from conftest import ROOT

SOURCES = {
    path.relative_to(folder): path.read_text()
    for folder in (ROOT / "src", ROOT / "include")
    for path in folder.rglob("*")
    if path.suffix in (".cpp", ".h")
}
# The public headers that hold plain types, and so lie below everything.
PLAIN = {
    f"clyoke/{x}.h"
    for x in (
        "analysis",
        "array",
        "arrow_abi",
        "device_info",
        "engine_options",
        "error",
        "report",
        "run_options",
        "stepping",
        "table",
    )
}
# What each folder uses directly. It may also include whatever those may.
USES = {
    "base": [],
    "data": ["base"],
    "compiler": ["base"],
    "job": ["compiler", "data"],
    "io": ["data"],
    "arrow_plugin": ["io"],
    "schedule": ["base"],
    "device": ["data", "schedule"],
    "exec": ["job", "io", "device"],
    "analyze": ["exec"],
    "api": ["analyze", "clyoke"],
    "clyoke": [],
    "cli": ["clyoke"],
    "mpi": ["cli", "exec"],
}


def below(folder):
    return {folder}.union(*map(below, USES[folder]))


def may_include(path, header):
    return header in PLAIN or (
        str(path) not in PLAIN and header.split("/")[0] in below(path.parts[0])
    )


def test_includes_point_one_way():
    includes = [
        (path, header)
        for path, text in SOURCES.items()
        for header in re.findall(r'^#include "(.+\.h)"', text, re.MULTILINE)
    ]
    assert {path.parts[0] for path, _ in includes} == set(USES)
    assert [(path, header) for path, header in includes if not may_include(path, header)] == []


def test_only_one_folder_includes_opencl():
    pattern = r'#include (<CL/|"device/opencl.h")'
    assert {path.parts[0] for path in SOURCES if re.search(pattern, SOURCES[path])} == {"device"}


def test_only_the_plug_in_includes_arrow():
    pattern = r"#include <(arrow|parquet)/"
    assert {p.parts[0] for p in SOURCES if re.search(pattern, SOURCES[p])} == {"arrow_plugin"}


def test_no_source_names_a_ready_job():
    jobs = {path.parent.name for path in ROOT.glob("cl_kernels/*/job.toml")}
    # These are also words of job files, operators, or plain English.
    words = {"array", "lines", "loop", "nearest", "xor"}
    assert words < jobs
    names = [name.replace("-", "[-_]") for name in jobs - words]
    pattern = re.compile(
        rf'(?<![a-z])({"|".join(names)}|["`/]nearest|[`/]xor)(?![a-z])', re.IGNORECASE
    )
    assert [path for path, text in SOURCES.items() if pattern.search(text)] == []
