"""The error that users are shown."""


class DtreeError(ValueError):
    """A mistake in the user's data, study or options. The message is one line that names it."""
