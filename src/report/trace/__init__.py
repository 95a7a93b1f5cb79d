"""The formats of a run, real or simulated."""
