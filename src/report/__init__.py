"""Output formats: a folder for each subject, with a module a format and a table, `formats.py`."""
