"""What one prediction costs on each chip, beside the same model in other people's code."""
