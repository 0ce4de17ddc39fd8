"""Accuracy on public data, beside peers and both papers: what docs/results.md shows."""
