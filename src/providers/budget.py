"""The work that teams' schemas may cause for one file."""

MAX_OPERATIONS = 5_000_000


class OverBudgetError(Exception):
    """Applying the schemas takes more than `MAX_OPERATIONS`."""


class Budget:
    """Counts operations, not time, so that a file gets one verdict on every machine."""

    def __init__(self) -> None:
        self._left = MAX_OPERATIONS

    def spend(self, operations: int) -> None:
        self._left -= operations
        if self._left < 0:
            raise OverBudgetError
