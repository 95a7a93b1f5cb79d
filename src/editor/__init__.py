"""The editor's schema, and the language server."""
