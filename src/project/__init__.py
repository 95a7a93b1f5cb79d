"""The settings file; finding, reading and writing files. Nothing else touches files."""
