"""Metrics, and the comparisons built on them."""
