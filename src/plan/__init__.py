"""The Plan: its JSON form, keys, effects, comparison and verification."""
