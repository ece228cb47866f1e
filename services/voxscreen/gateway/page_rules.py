"""The rules and words that the pages share with the services, as a module that they import.

It is one of the patient's page's files, so the offline copy holds it too.
"""

import json

from voxscreen.clinic.http.app import TOO_LARGE
from voxscreen.clinic.notices.headlines import HEADLINES
from voxscreen.clinic.sittings.answers import (
    MOST_EFFORT,
    URGENT_ACTION,
    URGENT_HEADLINE,
    URGENT_SIGNS,
    Answers,
)
from voxscreen.clinic.sittings.joining import WINDOW
from voxscreen.clinic.sittings.tasks import DEFAULT_TASKS, PHONE_TASKS, SENTENCES
from voxscreen.results.measures import MAX_BYTES, MAX_DURATION_S
from voxscreen.results.minors import ADULT_YEARS
from voxscreen.results.readings import CHANNEL_NAMES
from voxscreen.runtime.fields import SHORTEST_PASSWORD
from voxscreen.runtime.settings import Settings


def rules_module(settings: Settings) -> str:
    asked = {
        name: {
            "name": name,
            "label": field.title,
            "question": field.description,
            "urgent": name in URGENT_SIGNS,
        }
        for name, field in Answers.model_fields.items()
    }
    effort = asked.pop("vocal_effort")
    rules = {
        # A patient who stops halfway has then been asked what matters most.
        "QUESTIONS": sorted(asked.values(), key=lambda question: not question["urgent"]),
        "EFFORT": effort | {"most": MOST_EFFORT},
        "URGENT_ADVICE": {"headline": URGENT_HEADLINE, "action": URGENT_ACTION},
        "HEADLINES": HEADLINES,
        "ADULT_YEARS": ADULT_YEARS,
        "CHANNELS": CHANNEL_NAMES,
        "DEFAULT_TASKS": DEFAULT_TASKS,
        "PHONE_TASKS": PHONE_TASKS,
        "SENTENCES": [line.strip() for line in (settings.sentences or "").split("|") if line.strip()]
        or SENTENCES,
        "MAX_BYTES": MAX_BYTES,
        "MAX_DURATION_S": MAX_DURATION_S,
        "TOO_LARGE": TOO_LARGE,
        "JOINING_MINUTES": WINDOW.total_seconds() / 60,
        "SHORTEST_PASSWORD": SHORTEST_PASSWORD,
    }
    # `const` lets the type check hold these names against the API's.
    return "".join(
        f"export const {name} = /** @type {{const}} */ ({json.dumps(value)});\n"
        for name, value in rules.items()
    )
