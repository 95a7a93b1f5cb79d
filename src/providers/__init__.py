"""The catalogue of providers: the built-in ones, and a team's own."""
