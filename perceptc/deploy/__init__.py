"""A model for one board: the header that fits it, its firmware and its project."""
