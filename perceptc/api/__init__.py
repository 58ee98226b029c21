"""The steps that users call. Each joins packages that do not know one another."""
