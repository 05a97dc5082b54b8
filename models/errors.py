"""The failures that users are expected to meet. Every message is one line, fit to show as it is."""


class InplayError(Exception):
    """Something the user can put right. The command line prints it and exits with status 2."""


class InputError(InplayError, ValueError):
    """A file, setting or argument is wrong. The message names the place, the value and the cause."""


class NoEstimate(InplayError, ValueError):
    """These inputs do not determine an estimate."""


class Discord(NoEstimate):
    """A game's prices contradict the score or each other."""
