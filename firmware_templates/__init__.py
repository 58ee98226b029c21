"""Jinja2 templates and C sources for everything that runs on the device."""
