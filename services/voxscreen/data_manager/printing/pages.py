"""From a template and its content to a PDF."""

import json
import subprocess
import sys
from datetime import date, datetime
from pathlib import Path
from typing import Any

from voxscreen.data_manager.patients.schemas import Patient
from voxscreen.data_manager.printing.lettering import Lettering

_TYPESETTER = (sys.executable, "-P", str(Path(__file__).with_name("typesetter.py")))
_TIMEOUT_S = 30


def typeset(template: Path, patient: Patient, content: dict[str, Any], lettering: Lettering) -> bytes:
    content = content | {
        "name": lettering.prepare(patient.name),
        "identifiers": [lettering.prepare(f"{each.system} {each.value}") for each in patient.identifiers],
        "template": str(template),
    }
    request = json.dumps(content | {"font_files": list(map(str, lettering.font_files))}).encode()
    # Its errors may quote the page, so they are kept out of the log.
    return subprocess.run(
        _TYPESETTER, input=request, capture_output=True, check=True, timeout=_TIMEOUT_S
    ).stdout


def day_text(day: date) -> str:
    return f"{day.day} {day:%b %Y}"


def moment_text(moment: datetime) -> str:
    return f"{day_text(moment)}, {moment:%H:%M} UTC"
