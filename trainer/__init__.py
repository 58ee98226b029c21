"""The estimator, its update rules and the compiled loops."""
