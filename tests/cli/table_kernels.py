"""Kernels for the tests of tables, each with the result that Python gives for it."""

import numpy as np

PRICE = """kernel void f(global const double* cost, global const int* units, global double* price) {
  size_t i = get_global_id(0);
  price[i] = cost[i] * units[i];
}"""
TWICE = """kernel void f(global const double* x, global double* y) {
  y[get_global_id(0)] = 2 * x[get_global_id(0)];
}"""
# The sum of a text's bytes tells it from its neighbours.
TEXTS = """int sum(global const uchar* text, uint2 span) {
  int total = 0;
  for (uint k = 0; k < span.y; ++k) total += text[span.x + k];
  return total;
}
kernel void f(global const uchar* a, global const uint2* a_spans, global const int* n,
              global const uchar* b, global const uint2* b_spans, global int* y) {
  size_t i = get_global_id(0);
  y[i] = sum(a, a_spans[i]) - 3 * sum(b, b_spans[i]) + n[i];
}"""
VALID = """kernel void f(global const int* n, global const uchar* n_valid, global int* y) {
  size_t i = get_global_id(0);
  y[i] = n_valid[i] ? n[i] : n[i] - 1000;
}"""


def text_sums(a, n, b):
    return [
        sum((one or "").encode()) - 3 * sum((other or "").encode()) + number
        for one, number, other in zip(a, n, b, strict=True)
    ]


def words(count, seed):
    """Texts of up to 11 letters, with all that a CSV file must quote."""
    rng = np.random.default_rng(seed)
    letters = list('abcdefgh é,"\n')
    return ["".join(rng.choice(letters, size)) for size in rng.integers(0, 12, count)]


def on_both(body):
    return f"""kernel void f(global const int* x, global const uchar* t, global const uint2* t_spans,
                             global long* y, long count) {{
      long i = get_global_id(0);
      if (i < count) {{ {body} }}
    }}"""


def sizes(texts):
    return np.array([len(text.encode()) for text in texts])


def starts(texts):
    return np.cumsum(sizes(texts) + 1) - sizes(texts) - 1


def first_bytes(texts):
    return np.array([(text + "\n").encode()[0] for text in texts])


# Each way of cutting a stream: what the kernel does, and one launch over the whole input.
ONE_LAUNCH = {
    "neighbours": (
        "y[i] = i < 2 ? x[i] : x[i - 2] + t_spans[i - 1].y + t[t_spans[i - 1].x];",
        lambda x, t: np.concatenate([x[:2], x[:-2] + (sizes(t) + first_bytes(t))[1:-1]]),
    ),
    "length": (
        "y[i] = x[i] + t_spans[i].y + 7 * count + i;",
        lambda x, t: x + sizes(t) + 7 * len(x) + np.arange(len(x)),
    ),
    "starts": (
        "y[i] = x[i] + t_spans[i].x + t[t_spans[i].x & ~3];",
        lambda x, t: (
            x + starts(t) + np.frombuffer(("\n".join(t) + "\n").encode(), np.uint8)[starts(t) & ~3]
        ),
    ),
    "escape": (
        "y[i] = x[i] + t[i == count - 5 ? 0 : t_spans[i].x];",
        lambda x, t: (
            x + first_bytes(t)[np.where(np.arange(len(x)) == len(x) - 5, 0, range(len(x)))]
        ),
    ),
    "whole": (
        "y[count - 1 - i] = x[i] + t_spans[i].y;",
        lambda x, t: (x + sizes(t))[::-1],
    ),
}
