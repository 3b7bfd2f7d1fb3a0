"""Benchmarks of the tokenizer and of `lyre prepare`; docs/data.md has the commands."""
