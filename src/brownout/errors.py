"""The exception that the command line prints as a single line, with no traceback."""


class InputError(ValueError):
    """A file or an option is invalid. The message names the cause and, where there is one, the fix."""
