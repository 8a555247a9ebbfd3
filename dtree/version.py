"""The release, apart from the package's front so that any part may import it."""

__version__ = "0.1.0"
