"""The trained model, its file, its device formats and their host reference."""
