"""The formats of a difference between plans."""
