"""Source text and spans, the wording of messages, spelling, and JSON."""
