"""The errors that users are meant to read."""


class InputError(ValueError):
    """Refused input. The message gives the file, the place, the cause and the remedy."""

    def _render_traceback_(self) -> list[str]:
        """What a notebook shows: the fault is in the input, so our own frames say nothing."""
        return [f"InputError: {self}"]


class SimulationWarning(UserWarning):
    """The material is in doubt, or some runs failed: the response's `status` says which."""
