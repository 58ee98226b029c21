"""Boards: their descriptions, and how to build for, flash and emulate them."""
