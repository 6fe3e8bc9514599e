"""The error that users are meant to read."""


class InputError(ValueError):
    """Something given to Headstart cannot be used. The message names it, the cause and the way out, in one line."""
