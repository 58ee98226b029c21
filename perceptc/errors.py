"""The errors that perceptc raises on purpose. Each names the cause and, if known, the remedy."""


class PerceptcError(Exception):
    """A failure that is reported in words, without a traceback."""

    exit_status = 2


class InputError(PerceptcError, ValueError):
    """A file, an array or an option cannot be used as it is."""


class ToolError(PerceptcError):
    """A compiler, an emulator, a flasher or a serial link is missing or failed."""

    exit_status = 3


def option(name: str, value: object = None) -> str:
    """Name a parameter in a message, as `max_flash` or `label='state'`.

    The command line turns this form into its own: --max-flash, or --label state.
    """
    return f"`{name}`" if value is None else f"`{name}={value!r}`"
