"""Packs Lyre for a GPU node with no network, and tests and measures it there."""
