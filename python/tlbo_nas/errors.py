"""What the package raises, and warns with."""


class NasError(Exception):
    """The work could not be done. The text gives the place and the cause."""

    status = 1
    """As a command would exit: 1 failed, 2 bad input, 75 the run can be resumed."""


class InputError(NasError, ValueError):
    """The data, a setting or a file is at fault."""

    status = 2


class NasWarning(UserWarning):
    """What a command would print after "warning:"."""
