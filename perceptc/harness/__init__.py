"""The wire protocol, the serial link, test vectors and the report."""
