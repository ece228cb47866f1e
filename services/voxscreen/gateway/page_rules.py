"""The rules and words that the pages share with the services, as a module that they import.

It is one of the patient's page's files, so the offline copy holds it too.
"""

import json
import re

from voxscreen.clinic.audit import REFERENCE_LENGTH
from voxscreen.clinic.findings import MOST_VHI_10, RATINGS
from voxscreen.clinic.integration.webhook_events import EVENTS
from voxscreen.clinic.notices.headlines import HEADLINES
from voxscreen.clinic.sittings.answers import MOST_EFFORT, URGENT_SIGNS, Answers
from voxscreen.clinic.sittings.joining import WINDOW
from voxscreen.clinic.sittings.tasks import DEFAULT_TASKS, PHONE_TASKS
from voxscreen.clinic.trends import words as trend_words
from voxscreen.gateway.devices.pairing import MOVING_WINDOW
from voxscreen.languages.words import ENGLISH, say, words_of
from voxscreen.results.measures import MAX_BYTES, MAX_DURATION_S
from voxscreen.results.minors import ADULT_YEARS
from voxscreen.results.readings import CHANNEL_NAMES
from voxscreen.runtime.fields import SHORTEST_PASSWORD
from voxscreen.runtime.settings import Settings

_ONLY_THE_SERVER_SAYS = ("advice.", "refusal.", "push.")


def _sentences(settings: Settings, language: str) -> list[str]:
    """A clinic's own line is for every language, unless it begins with one, as in `de: Guten Tag`."""
    lines = re.findall(r"\s*(?:([a-z]{2,3}):)?([^|]*)\|?", settings.sentences or "")
    own = [line.strip() for tag, line in lines if tag in ("", language) and line.strip()]
    return own or say("part.speech.sentences", language).splitlines()


def rules_module(settings: Settings, locale: str) -> str:
    language = locale.partition("-")[0]
    asked = {
        name: {"name": name, "label": field.title, "urgent": name in URGENT_SIGNS}
        for name, field in Answers.model_fields.items()
    }
    effort = asked.pop("vocal_effort")
    rules = {
        # A patient who stops halfway has then been asked what matters most.
        "QUESTIONS": sorted(asked.values(), key=lambda question: not question["urgent"]),
        "EFFORT": effort | {"most": MOST_EFFORT},
        "RATINGS": [
            {
                "name": name,
                "label": label,
                "most": most,
                "scales": {scale: field.title for scale, field in scales.model_fields.items()},
            }
            for name, (label, scales, most) in RATINGS.items()
        ],
        "MOST_VHI_10": MOST_VHI_10,
        "HEADLINES": HEADLINES,
        "WEBHOOK_EVENTS": EVENTS,
        "TREND_WORDS": {name: value for name, value in vars(trend_words).items() if name.isupper()},
        "ADULT_YEARS": ADULT_YEARS,
        "CHANNELS": CHANNEL_NAMES,
        "DEFAULT_TASKS": DEFAULT_TASKS,
        "PHONE_TASKS": PHONE_TASKS,
        "SENTENCES": _sentences(settings, language),
        "MAX_BYTES": MAX_BYTES,
        "MAX_DURATION_S": MAX_DURATION_S,
        "JOINING_MINUTES": WINDOW.total_seconds() / 60,
        "MOVING_MINUTES": MOVING_WINDOW.total_seconds() / 60,
        "SHORTEST_PASSWORD": SHORTEST_PASSWORD,
        "REFERENCE_LENGTH": REFERENCE_LENGTH,
        "LANGUAGE": language,
        "LOCALE": locale,
        "WORDS": {
            key: text for key, text in words_of(language).items() if not key.startswith(_ONLY_THE_SERVER_SAYS)
        },
        "SHARED_IN_ENGLISH": {
            key: text for key, text in words_of(ENGLISH).items() if key.startswith("shared.")
        },
    }
    # `const` lets the type check hold these names against the API's.
    return "".join(
        f"export const {name} = /** @type {{const}} */ ({json.dumps(value)});\n"
        for name, value in rules.items()
    )
