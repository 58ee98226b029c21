"""Readers, bundled data sets and splits."""
