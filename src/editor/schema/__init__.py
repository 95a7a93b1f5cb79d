"""JSON Schemas, in draft-07 as editors read it, from the declarations that `check` uses."""
