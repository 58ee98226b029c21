"""The host's side of the check: serial port, wire protocol, test vectors and report."""
