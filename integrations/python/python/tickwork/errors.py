"""What Tickwork raises. The messages are those of the command line."""


class Error(Exception):
    """The base of the others."""


class FileError(Error):
    """A scene, script, replay or save cannot be read or written."""


class InputError(Error, ValueError):
    """An argument was refused: a wrong shape, a NaN, or a value out of its range."""


class UnknownNameError(InputError, LookupError):
    """There is no object, component, field, event, button or command of that name."""


class SimError(Error):
    """A step failed: one of the game's systems returned an error, panicked or wrote a NaN."""
