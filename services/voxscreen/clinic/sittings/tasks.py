"""What a patient is asked to record in a sitting."""

from typing import Annotated, Literal, get_args

from pydantic import BeforeValidator

PhoneTask = Literal["voice", "speech", "phonation"]
PHONE_TASKS: tuple[PhoneTask, ...] = get_args(PhoneTask)
DEFAULT_TASKS: tuple[PhoneTask, ...] = ("voice", "speech")
Tasks = Annotated[list[PhoneTask], BeforeValidator(lambda chosen: chosen or DEFAULT_TASKS)]
"""In the order of the sitting. A patient for whom nobody has chosen has the default."""
