"""The views of a run while it runs: a live tree, plain lines, or JSON."""
