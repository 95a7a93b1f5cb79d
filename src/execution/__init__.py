"""The scheduler that decides a run, the rules that it follows, and the port to a runtime."""
