"""The steps/needs formats: their fields, model, placeholders and codes."""
