"""After the seven stages: selects steps, orders them by their effects, and finds passwords."""
