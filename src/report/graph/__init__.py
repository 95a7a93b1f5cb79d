"""The formats of a workflow's graph."""
