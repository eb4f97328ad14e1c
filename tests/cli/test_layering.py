"""The rules of docs/architecture.md, held against the sources."""

import re

from conftest import ROOT

SRC = ROOT / "src"
SOURCES = {
    path.relative_to(SRC): path.read_text()
    for path in SRC.rglob("*")
    if path.suffix in (".cpp", ".h")
}
# Each folder may include those after it.
ORDER = ["mpi", "cli", "clyoke", "analyze", "run", "job", "device", "io", "schedule"]
PLAIN = {
    f"clyoke/{name}.h"
    for name in ("analysis", "device_info", "error", "report", "run_options", "scalar")
}
INSTALLED = {str(path) for path in SOURCES if path.match("clyoke/*.h")} - {"clyoke/scalar.h"}


def may_include(path, header):
    own, other = path.parts[0], header.split("/")[0]
    if str(path) in PLAIN:
        return header in PLAIN & INSTALLED
    if str(path) in INSTALLED:
        return header in INSTALLED
    if own == "cli":
        return other == "cli" or header in INSTALLED
    return header in PLAIN or other in ORDER[ORDER.index(own) :]


def test_includes_point_one_way():
    includes = [
        (path, header)
        for path, text in SOURCES.items()
        for header in re.findall(r'#include "(.+\.h)"', text)
    ]
    assert {path.parts[0] for path, _ in includes} == set(ORDER)
    assert [(path, header) for path, header in includes if not may_include(path, header)] == []


def test_only_one_folder_includes_opencl():
    pattern = r'#include (<CL/|"device/opencl.h")'
    assert {path.parts[0] for path in SOURCES if re.search(pattern, SOURCES[path])} == {"device"}


def test_no_source_names_a_ready_job():
    jobs = {path.parent.name for path in ROOT.glob("cl_kernels/*/job.toml")}
    # These are also words of job files, or plain English.
    words = {"array", "lines", "loop", "nearest"}
    assert words < jobs
    names = [name.replace("-", "[-_]") for name in jobs - words]
    pattern = re.compile(rf'(?<![a-z])({"|".join(names)}|["`/]nearest)(?![a-z])', re.IGNORECASE)
    assert [path for path, text in SOURCES.items() if pattern.search(text)] == []
