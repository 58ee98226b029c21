"""Converts models that were trained elsewhere."""
