"""What users are told when their input is at fault."""


class InputError(ValueError):
    """Input that cannot be used. The message is one line: the file, the place and the cause."""


class DamagedError(InputError):
    """A file of our own making that can no longer be read."""


class InputWarning(UserWarning):
    """Input that was skipped or ignored, while the rest was used."""
