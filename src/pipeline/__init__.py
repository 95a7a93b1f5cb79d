"""The seven stages, and `run`, which calls them in order.

Each stage returns its result with its diagnostics, and raises for no mistake of a user's. The
folders without a number start from what the stages made.
"""
