"""What a phone is told of each unusable sound, through the browser's microphone and as a voice memo."""

import base64
import re

import numpy as np
import pytest

from tests.support import retakes
from voxscreen.acoustics.audio.decoding import decode
from voxscreen.acoustics.audio.encoding import encode, wav_bytes

# After the room, the page keeps five seconds from 3.5 s on, or from later on a busy machine.
LEAD_S, WHOLE_S = 6, 12
START = """async () => {
    const { capture } = await import("/static/shared/sitting/microphone.js");
    const { signal } = new AbortController();
    await new Promise((heard, failed) => {
        const onProgress = ({ leftS }) => leftS < 2.7 && heard();
        window.captured = capture({ withRoom: true, lengthS: 5 }, { signal, ended: signal, onProgress });
        window.captured.catch(failed);
    });
}"""
COLLECT = "async () => new Uint8Array(await (await window.captured).arrayBuffer()).toBase64()"


@pytest.fixture(params=["synthetic", "samples"])
def sounds(request):
    if request.param == "synthetic":
        return [(code, samples, retakes.RATE_HZ) for code, samples in retakes.kinds().items()]
    folder = request.getfixturevalue("shared") / "samples/retake"
    decoded = [(code, decode((folder / name).read_bytes())) for name, code in retakes.SAMPLE_CODES.items()]
    return [(code, sound.sides[0], sound.rate_hz) for code, sound in decoded]


def reasons(clinician, recordings):
    found = []
    for data in recordings:
        phone = clinician.pair(clinician.enrol())
        assessment_id = phone.upload(voice=data)
        (problem,) = clinician.settled(assessment_id)["report"]["problems"]
        told = str(phone.settled_for_device(assessment_id))
        assert problem["message"][:25] in told
        assert not re.search("EGG|cable|electrode", told)
        found.append(problem["code"])
    return found


def test_as_aac(clinician, sounds):
    memos = [encode(samples, rate_hz, "m4a") for _, samples, rate_hz in sounds]
    assert reasons(clinician, memos) == [code for code, *_ in sounds]


@pytest.mark.slow
def test_through_the_microphone(visit, microphone, clinician, sounds):
    phone, pages = visit(permissions=["microphone"]), []
    # The pages record side by side, as each takes nine seconds.
    for _, samples, rate_hz in sounds:
        microphone.write_bytes(
            wav_bytes(np.pad(samples, (round(LEAD_S * rate_hz), WHOLE_S * rate_hz)), rate_hz)
        )
        pages.append(phone.context.new_page())
        pages[-1].goto("/record")
        pages[-1].evaluate(START)
    captured = [base64.b64decode(page.evaluate(COLLECT)) for page in pages]
    assert reasons(clinician, captured) == [code for code, *_ in sounds]
