"""Learning on the device: what it recovers, and what a step costs."""
