"""What a table means: its header, its numbers, its label, its features and its recordings."""
