"""The applications: thin layers on `factor` and `io`."""
