"""The runner: the runtime that starts real processes, with its journal, logs and cache."""
