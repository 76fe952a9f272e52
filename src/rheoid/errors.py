"""The errors that users are meant to read."""


class InputError(ValueError):
    """Refused input. The message gives the file, the place, the cause and the remedy."""


class SimulationWarning(UserWarning):
    """The material is in doubt, or some runs failed: the response's `status` says which."""
