"""The data sets that perceptc carries, generates or fetches."""
