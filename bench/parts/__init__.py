"""Each module has `measure(bench)`, which yields rows of the table."""
