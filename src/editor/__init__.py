"""Validation in an editor: a JSON Schema for any YAML support, and a language server."""
