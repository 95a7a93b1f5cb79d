"""The steps/needs formats' diagnostics: a module for each stage, and a class for each code."""
