"""The jobs in examples/, against references that share no method with them."""

import bisect
import gzip
import math
import random
import re
import shutil

import numpy as np
import pytest
from conftest import ONE_DEVICE, ROOT, WITH_GPU

EXAMPLES = ROOT / "examples"
REQUEST = re.compile(r'[^"]*"[^"]*" ([1-5]\d\d) \S+ "[^"]*" "[^"]*" (-|\d+\.?\d*)')


def messy_lines(count):
    rng = random.Random(1)
    for _ in range(count):
        request = rng.choice(["GET / HTTP/1.1", "GET /a 500 b HTTP/1.1", r"GET /\x22", "-", ""])
        status = rng.choice([200] * 9 + [100, 304, 404, 599, 600, 99, "2xx", "-"])
        agent = rng.choice(["Mozilla/5.0 (X11; Linux) 404 12.5", "curl/8.1", "-"])
        edge = rng.choice(["-", "0.009", "0.010", "0.100", "1.000", "10.000", "3ms", "-0.5"])
        time = edge if rng.random() < 0.2 else f"{rng.lognormvariate(-3, 2):.3f}"
        line = (
            f'192.0.2.1 - a b [1/Oct/2024:13:55 +0000] "{request}" {status} - "-" "{agent}" {time}'
        )
        yield line[: rng.randrange(len(line))] if rng.random() < 0.1 else line


def histogram_of(lines):
    rows = {}
    for line in lines:
        match = REQUEST.fullmatch(line)
        status, time = (int(match[1]), match[2]) if match else (0, "-")
        row = rows.setdefault(status, [status] + [0] * 8)
        ms = 0 if time == "-" else round(1000 * float(time))
        row[1] += 1
        row[7 if time == "-" else 2 + bisect.bisect_right([10, 100, 1000, 10000], ms)] += 1
        row[8] = max(row[8], ms)
    return [list(map(str, row)) for _, row in sorted(rows.items())]


@pytest.mark.parametrize("chunk", [37, 2500])
def test_response_times(clyoke, chunk):
    lines = list(messy_lines(6000))
    clyoke.write("new.log", "\r\n".join(lines[:4000]) + "\r\n")
    clyoke.write("old.log.gz", gzip.compress("\n".join(lines[4000:]).encode() + b"\n"))
    header, *rows = clyoke.rows(
        *(EXAMPLES / "response-times", "new.log", "old.log.gz", "--chunk", chunk),
        *("--where", "requests > 0", "--header"),
        env=WITH_GPU,
    )
    assert header[:3] == ["index", "requests", "under_10ms"]
    assert rows == histogram_of(lines)


def prices_by_integration(spot, strike, years, rate, volatility):
    """The discounted mean of each payoff over the lognormal price at expiry."""
    z = np.linspace(-9, 9, 6001)
    weights = np.exp(-z * z / 2) * (z[1] - z[0]) / math.sqrt(2 * math.pi)
    growth = np.outer(volatility * np.sqrt(years), z) + (rate - volatility**2 / 2) * years[:, None]
    gain = spot[:, None] * np.exp(growth) - strike[:, None]
    return [np.exp(-rate * years) * (np.maximum(sign * gain, 0) @ weights) for sign in (1, -1)]


@pytest.mark.parametrize(
    "words",
    [
        "black_scholes.cl spot=spot.npy strike=strike.npy years=years.npy",
        "black_scholes.cl options.csv",
        "job.toml options.csv",
    ],
)
def test_options(clyoke, words):
    rng = np.random.default_rng(1)
    spot, strike = rng.uniform(50, 150, (2, 203))
    years = rng.uniform(0, 3, 203)
    spot[0], years[:2] = strike[0], 0
    for name, values in {"spot": spot, "strike": strike, "years": years}.items():
        np.save(clyoke.folder / name, values)
    rows = [f'{t},"A, B",{k},{s}\n' for s, k, t in zip(spot, strike, years, strict=True)]
    clyoke.write("options.csv", "Years,contract,Strike,Spot\n" + "".join(rows))
    job, *files = words.split()
    options = ["rate=0.03", "volatility=0.4", "--chunk", 45, "-o", "prices/"]
    clyoke.run(EXAMPLES / "options" / job, *files, *options, env=WITH_GPU)
    found = [np.load(clyoke.folder / "prices" / f"{name}.npy") for name in ("call", "put")]
    expected = prices_by_integration(spot, strike, years, 0.03, 0.4)
    np.testing.assert_allclose(found, expected, rtol=0, atol=2e-4)


def test_asian_calls(clyoke):
    spot, strike, years = np.array([[100, 100, 1], [105, 90, 0.25], [98, 150, 3], [42, 40, 0]]).T
    for name, values in {"spot": spot, "strike": strike, "years": years}.items():
        np.save(clyoke.folder / name, np.tile(values, 25))
    clyoke.run(
        *(EXAMPLES / "monte-carlo/asian.cl", "spot=spot.npy", "strike=strike.npy"),
        *("years=years.npy", "rate=0.03", "volatility=0.4", "paths=4000", "seed=1"),
        *("--chunk", 45, "-o", "prices/"),
        env=WITH_GPU,
    )
    call, error = (np.load(clyoke.folder / f"prices/{name}.npy") for name in ("call", "error"))
    walks = np.random.default_rng(1).normal(size=(100_000, 12, 1)).cumsum(axis=1)
    dates = np.outer(np.arange(1, 13), years / 12)
    stock = spot * np.exp((0.03 - 0.4**2 / 2) * dates + 0.4 * np.sqrt(years / 12) * walks)
    payoffs = np.exp(-0.03 * years) * np.maximum(stock.mean(axis=1) - strike, 0)
    spread = payoffs.std(axis=0)
    np.testing.assert_allclose(error.reshape(25, 4).mean(axis=0) * 4000**0.5, spread, 0.05, 1e-5)
    difference = call.reshape(25, 4).mean(axis=0) - payoffs.mean(axis=0)
    assert (abs(difference) < 5 * spread * (2 / 100_000) ** 0.5 + 1e-5).all()
    assert len(set(call[::4])) == 25


def solved_directly(f, spacing):
    along_y, along_x = (2 * np.eye(n) - np.eye(n, k=1) - np.eye(n, k=-1) for n in f.shape)
    matrix = np.kron(along_y, np.eye(len(along_x))) + np.kron(np.eye(len(along_y)), along_x)
    return np.linalg.solve(matrix, spacing**2 * f.ravel()).reshape(f.shape)


@pytest.mark.parametrize("device", ["0:0", "0:1"])
def test_poisson(clyoke, device):
    f = np.random.default_rng(1).normal(size=(13, 35))
    np.save(clyoke.folder / "f.npy", f)
    options = ["spacing=0.5", "--device", device, "-o", "u.npy", "-o", "u.png"]
    _, report = clyoke.report(EXAMPLES / "poisson", "f.npy", *options, env=WITH_GPU)
    np.testing.assert_allclose(np.load(clyoke.folder / "u.npy"), solved_directly(f, 0.5), atol=1e-7)
    assert report["steps"] <= 128
    assert (clyoke.folder / "u.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(("value", "steps"), [(np.nan, 128), (1, 5)])
def test_poisson_does_not_pass_off_a_failure(clyoke, value, steps):
    np.save(clyoke.folder / "f.npy", np.full((13, 35), value))
    options = [f"steps={steps}", "--device", "0:0", "-o", "u.npy"]
    message = clyoke.error(EXAMPLES / "poisson", "f.npy", *options, status=1)
    assert f"did not hold within {steps} steps (unsettled = 1)" in message


@pytest.mark.parametrize(
    ("folder", "args"),
    [
        ("cl_kernels/array", ". sample.csv --columns change"),
        ("cl_kernels/best-score", ". requests.log scenarios=scenarios.csv"),
        ("cl_kernels/lines", ". requests.log scenarios=scenarios.csv"),
        ("cl_kernels/redact", ". logins.log"),
        ("examples/options", ". options.csv"),
        ("examples/response-times", ". access.log"),
        ("cl_kernels/array", "gemm sample.csv b=2"),
        ("cl_kernels/array", "window-sum sample.csv"),
        ("cl_kernels/redact", "nearest logins.log entries=logins.log"),
        ("cl_kernels/redact", "xor logins.log key=1"),
    ],
)
def test_every_stream_job_that_is_shipped_is_cut_into_chunks(clyoke, folder, args):
    shutil.copytree(ROOT / folder, clyoke.folder, dirs_exist_ok=True)
    _, report = clyoke.report(*args.split(), "--chunk", 3, *ONE_DEVICE)
    assert report["whole_reason"] == ""
    assert report["devices"][0]["chunks"] == math.ceil(report["records"] / 3) > 1
