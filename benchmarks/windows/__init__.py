"""Windowed models: their accuracy on unseen recordings, and their cost on chip and host."""
