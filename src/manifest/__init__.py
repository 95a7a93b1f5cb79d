"""The vocabulary: source text, YAML nodes, the model, placeholders and diagnostics."""
