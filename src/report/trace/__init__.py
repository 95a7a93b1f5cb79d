"""The formats of a simulated run."""
