"""The one exception for input that a user can mend."""


class InputError(ValueError):
    """Bad input. The message is a single line that names the cause and is safe to show."""
