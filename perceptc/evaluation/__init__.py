"""Measures models: splits, cross-validation, metrics and tuning."""
