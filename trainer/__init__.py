"""The estimators, their update rules and the compiled loops."""
