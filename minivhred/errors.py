"""The error that a user can mend."""


class InputError(ValueError):
    """A mistake in a file, an option or a run. The message names the cause and the remedy."""
