"""Fits and chooses what a window measures."""
