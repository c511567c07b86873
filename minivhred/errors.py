"""The error that a user can mend."""


class InputError(ValueError):
    """A mistake in a file, an option or a run. The message names the cause and the remedy."""


def require(rules: dict[str, bool]) -> None:
    """Raise an InputError that states the first rule which does not hold."""
    for rule, holds in rules.items():
        if not holds:
            raise InputError(f"{rule}.")
