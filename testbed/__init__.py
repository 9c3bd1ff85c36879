"""What the tests and the benchmarks share: test functions, and ways to run Limen on them."""
