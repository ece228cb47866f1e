import hashlib

import voxscreen
from tests.support import sounds
from tests.support.clinic import ok
from tests.support.deployment import eventually


def test_two_devices_make_one_fused_decision_and_the_clinician_is_told(clinic):
    clinician = clinic.new_user()
    patient = clinician.enrol()
    voice, egg = sounds.voice(hoarse=True), sounds.egg(hoarse=True)

    assessment_id = clinician.pair(patient, "phone").upload(voice=voice)
    first = clinician.settled(assessment_id)
    assert (first["revision"], first["channels"]) == (1, ["voice"])
    assert first["report"] == voxscreen.analyze(voice=voice).model_dump(mode="json")

    assert clinician.pair(patient, "egg").upload(egg=egg) == assessment_id
    fused = clinician.settled(assessment_id)
    assert (fused["status"], fused["revision"], fused["channels"]) == ("decided", 2, ["voice", "egg"])
    assert fused["report"] == voxscreen.analyze(voice=voice, egg=egg).model_dump(mode="json")
    assert fused["report"]["outcome"] == "pathological"
    assert fused["revisions"][0]["report"] == first["report"]

    (told,) = eventually(lambda: clinician.items("/v1/notifications"))
    assert (told["kind"], told["assessment_id"], told["revision"]) == ("decision", assessment_id, 1)
    assert told["probability"] == first["probability"]


def test_the_real_nsp_pair_is_fused(clinic, shared):
    clinician = clinic.new_user()
    patient = clinician.enrol()
    vowels = shared / "samples/svd-archive/1580/vowels"
    voice, egg = vowels / "1580-a_n.nsp", vowels / "1580-a_n-egg.egg"

    assessment_id = clinician.pair(patient, "phone").upload(voice=voice.read_bytes())
    assert clinician.pair(patient, "egg").upload(egg=egg.read_bytes()) == assessment_id

    report = clinician.settled(assessment_id)["report"]
    assert report["scores"]["voice"] and report["scores"]["egg"]
    assert report == voxscreen.analyze(voice=voice, egg=egg).model_dump(mode="json")
    assert eventually(lambda: clinician.items("/v1/notifications"))[0]["assessment_id"] == assessment_id


def test_egg_alone_gives_a_decision(clinician, patient):
    assessment = clinician.settled(clinician.pair(patient, "egg").upload(egg=sounds.egg()))
    assert assessment["report"]["scores"]["voice"] is None
    assert assessment["report"]["probability"] is not None
    assert "EGG alone" in assessment["cautions"][0]


def test_an_egg_machines_stereo_file_gives_both_channels_in_one_revision(clinician, patient):
    assessment = clinician.settled(clinician.pair(patient, "egg").upload(egg=sounds.stereo()))
    assert (assessment["revision"], assessment["channels"]) == (1, ["voice", "egg"])
    assert assessment["report"] == voxscreen.analyze(egg=sounds.stereo()).model_dump(mode="json")


def test_a_clinic_recording_is_kept_byte_for_byte_and_can_be_played(clinician, patient):
    voice = sounds.voice()
    assessment = clinician.settled(clinician.upload(f"/v1/patients/{patient}/recordings", voice=voice))
    (recording,) = assessment["recordings"]
    assert recording["sha256"] == hashlib.sha256(voice).hexdigest()
    assert clinician.get(f"/v1/recordings/{recording['id']}/original").content == voice
    assert clinician.get(f"/v1/recordings/{recording['id']}/playback.wav").content.startswith(b"RIFF")
    assert "spectrogram" in ok(clinician.get(f"/v1/recordings/{recording['id']}/plots"))
    model = ok(clinician.get(f"/v1/models/{assessment['report']['model_version']}"))
    assert len(model["csd_means"][0]["healthy"]) == len(recording["csd"])
