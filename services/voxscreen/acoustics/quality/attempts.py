"""Every try at the vowel that one side of a recording holds."""

from dataclasses import replace

from voxscreen.acoustics.audio.framing import RATE_HZ, Samples
from voxscreen.acoustics.measures.segmentation import Sounding
from voxscreen.acoustics.measures.vowel_detection import VowelSegment, find_vowel
from voxscreen.acoustics.quality import phonation
from voxscreen.acoustics.quality.checks import Finding, examine

# Faults that spoil one try and say nothing of the next. After any other, more searching would only give
# talk, or a dog, more chances to pass.
_SPOILED = ("clipping", "background")
_WORTH_SEARCHING = (None, "wrong_vowel", *_SPOILED)
_CONTEXT = RATE_HZ // 2
# A try fills most of the sound between two pauses, where a drawn-out syllable does not.
_LEAST_HELD_SHARE = 0.5
# Anything shorter than this share of the best try, and than a deliberate vowel, is a false start.
_FALSE_START_SHARE = 0.25
_SHORTEST_S = 0.4
# The breath between two tries has the formants of a whispered one, but is quieter.
_BREATH_DB = -6


def find_attempts(side: Samples, rate_hz: int, best: Finding) -> list[Finding]:
    """`best` is of the side's best vowel. The one to show comes first, and is usable if any is."""
    segment = best.segment
    if segment is None or best.fault not in _WORTH_SEARCHING or len(segment.stretch.sounds) < 2:
        return [best]
    stretch = segment.stretch
    shortest_s = max(min(_FALSE_START_SHARE * stretch.duration_s, phonation.DELIBERATE_S), _SHORTEST_S)
    found = [best] if best.fault is None else []
    for sound in stretch.sounds:
        if best.fault is None and sound.start < stretch.offset and stretch.onset < sound.end:
            continue
        other = _vowel_in(sound, side, rate_hz, segment)
        held_s = _LEAST_HELD_SHARE * (sound.end - sound.start) / RATE_HZ
        if other is None or other.vowel.duration_s < max(shortest_s, held_s):
            continue
        if phonation.is_voiced(other) or sound.level_db > _BREATH_DB:
            found.append(examine(other, best.channel))
    usable = [finding for finding in found if finding.fault is None]
    return [*usable, *(finding for finding in found if finding.fault in _SPOILED)] if usable else [best]


def _vowel_in(sound: Sounding, side: Samples, rate_hz: int, best: VowelSegment) -> VowelSegment | None:
    """Searched for with the near half of each pause, which shows how quiet the room is."""
    origin_s = best.vowel.start_s - best.stretch.start / RATE_HZ
    edges = (
        sound.start - min(sound.pause_before // 2, _CONTEXT),
        sound.end + min(sound.pause_after // 2, _CONTEXT),
    )
    start, end = (max(round((origin_s + edge / RATE_HZ) * rate_hz), 0) for edge in edges)
    found = find_vowel(side[start:end], rate_hz) if start < len(side) else None
    return found and replace(found, vowel=replace(found.vowel, start_s=found.vowel.start_s + start / rate_hz))
