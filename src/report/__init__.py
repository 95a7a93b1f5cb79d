"""One module for each output format. Each has `render`, which yields pieces of text."""
