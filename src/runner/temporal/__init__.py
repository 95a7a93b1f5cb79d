"""The runtime that runs a plan on Temporal's workers, with a store that carries its files."""
