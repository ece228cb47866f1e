"""Why the clinic's rules refuse something. `clinic.http.app` turns these into replies."""

from voxscreen.errors import VoxscreenError


class ClinicError(VoxscreenError):
    """`code` is stable for programs, and the message is for people."""

    def __init__(self, code: str, message: str, **members: object) -> None:
        super().__init__(message)
        self.code, self.members = code, members


class NotFound(ClinicError):
    """The same whether the thing does not exist or is somebody else's."""

    def __init__(self, what: str, **members: object) -> None:
        super().__init__("not_found", f"There is no such {what}.", **members)


class Conflict(ClinicError):
    """It cannot be done as things stand."""


class Gone(ClinicError):
    """It was there once."""


class TooLarge(ClinicError):
    """It is past a stated limit."""


class Invalid(ClinicError):
    """What was asked for can never be done."""
