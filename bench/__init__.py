"""Benchmarks: the programs that Lyre races, and the bundle that runs the race on a GPU node."""
