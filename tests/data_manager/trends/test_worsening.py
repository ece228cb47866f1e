"""A worsening raises the priority and is told once, whatever comes late, twice or is mended."""

import json
from datetime import UTC, datetime, timedelta

from tests.support import sounds
from tests.support.clinic import ok
from tests.support.fixtures import IN_PROCESS
from voxscreen.clinic.trends.watching import follow_trend

pytestmark = IN_PROCESS


def withdraw(followed, assessment_id):
    ok(followed.clinician.post(f"/v1/assessments/{assessment_id}/withdraw", json={"reason": "A mistake"}))


def test_a_relapse_is_named_raised_and_told_once(clinic, clinician, followed):
    sent = [followed.sends(70 - 10 * n, hoarse=n < 3) for n in range(6)]
    assert (followed.trend()["change"], followed.marked()) == ("improved", {})
    relapse = followed.sends(10, hoarse=True, sitting="a")
    trend = followed.trend()
    assert (trend["change"], trend["worsened"]) == ("worsened", True)
    assert "ordinary variation is a change of up to 0." in trend["reasons"][0]["sentence"]
    for comparison in trend["comparisons"][:2]:
        assert [each["id"] for each in comparison["baseline_assessments"]] == sent[3:]
        assert [each["id"] for each in comparison["latest_assessments"]] == [relapse]
        assert [each["change"] for each in comparison["levels"]] == ["stable", "worsened"]
    first = clinician.items("/v1/assessments", patient_id=followed.id)[0]
    assert (first["id"], first["priority"], first["warning_sign"]) == (relapse, "raised", False)
    assert "worse than" in clinician.get(f"/v1/assessments/{relapse}/fhir").text
    assert "warning sign" not in clinician.get(f"/v1/assessments/{relapse}/fhir").text

    # A second revision, a second try, a later visit, a memo from between them, and the same work again.
    assert followed.sends(10, files={"egg": sounds.egg(hoarse=True)}, sitting="a") == relapse
    followed.sends(9.95, hoarse=True)
    still = followed.sends(1, hoarse=True)
    followed.sends(5, hoarse=True)
    context = clinic.deployment.context
    with context.database.write() as connection:
        follow_trend(context, connection, followed.id)
    assert followed.marked() == {relapse: "measured", still: "measured"}
    assert followed.told() == [relapse]


def test_an_old_memo_of_a_bad_day_is_no_news(followed):
    for days_ago in (40, 30, 1):
        followed.sends(days_ago)
    followed.sends(20, hoarse=True)
    assert (followed.trend()["worsened"], followed.marked(), followed.told()) == (False, {}, [])


def test_mending_the_past_takes_a_mark_away_or_finds_one(clinician, followed):
    well = followed.sends(30)
    first, second = followed.sends(20, hoarse=True), followed.sends(10, hoarse=True)
    assert (list(followed.marked()), followed.told()) == ([first, second], [first])
    # Its news is taken back, so the later visit must be told of.
    withdraw(followed, first)
    assert (list(followed.marked()), followed.told()) == ([second], [second])
    ok(clinician.review(clinician.settled(well), "retake"))
    assert (followed.marked(), clinician.settled(second)["priority"]) == ({}, "routine")
    assert [point["left_out"] for point in followed.trend()["points"]] == ["sent_back", None]
    ok(clinician.review(clinician.settled(well), "healthy"))
    assert (list(followed.marked()), followed.told()) == ([second], [second])
    withdraw(followed, well)
    assert (followed.marked(), followed.trend()["change"]) == ({}, None)


def test_a_warning_sign_keeps_its_priority_when_the_mark_goes(clinician, followed):
    well = followed.sends(30)
    ill = followed.sends(1, hoarse=True, answers=json.dumps({"neck_lump": True}))
    withdraw(followed, well)
    assessment = clinician.settled(ill)
    assert [assessment[name] for name in ("priority", "warning_sign", "worsening")] == ["raised", True, None]


def test_a_relapse_on_a_new_phone_is_a_possible_worsening_until_the_old_one_confirms_it(clinician, followed):
    followed.sends(30)
    followed.sends(20)
    new_phone = clinician.pair(followed.id)
    doubted = [followed.sends(days_ago, hoarse=True, phone=new_phone) for days_ago in (10, 5)]
    trend = followed.trend()
    assert (trend["change"], trend["worsened"], trend["differences"]) == (None, False, ["device"])
    assert trend["possible_worsening"]["change"] == "worsened"
    assert [point["changes"] for point in trend["points"]] == [[], [], ["device"], []]
    assert (followed.marked(), followed.told()) == (dict.fromkeys(doubted, "possible"), doubted[:1])
    confirmed = followed.sends(1, hoarse=True)
    assert followed.told() == [doubted[0], confirmed]


def test_a_milestone_that_sets_the_baseline_ends_a_standing_alarm(clinician, followed):
    followed.sends(40)
    first, second = followed.sends(20, hoarse=True), followed.sends(10, hoarse=True)
    milestone = ok(followed.milestone(30, baseline="after"), 201)
    assert (followed.trend()["change"], list(followed.marked())) == ("stable", [first])
    ok(clinician.delete(f"{followed.path}/milestones/{milestone['id']}"), 204)
    assert (list(followed.marked()), followed.told()) == ([first, second], [first])


def test_a_worsening_found_after_the_review_needs_another(clinician, followed):
    def waiting():
        return [
            each["id"] for each in clinician.items("/v1/assessments", patient_id=followed.id, worrying=True)
        ]

    ill = followed.sends(10, hoarse=True)
    ok(clinician.review(clinician.settled(ill)))
    followed.sends(30)
    assert waiting() == followed.told() == [ill]
    ok(clinician.review(clinician.settled(ill)))
    followed.sends(40)
    assert (waiting(), followed.told()) == ([], [ill])


def test_the_mark_follows_a_move_a_new_date_and_a_merge(clinician, followed):
    other = type(followed)(clinician)
    well = followed.sends(30)
    other.sends(30)
    ill = followed.sends(10, hoarse=True)
    moved = ok(
        clinician.post(f"/v1/assessments/{ill}/move", json={"patient_id": other.id, "reason": "Theirs"})
    )
    assert (followed.marked(), followed.told()) == ({}, [])
    assert (list(other.marked()), other.told()) == ([moved["id"]], [moved["id"]])

    earlier = {"recorded_at": (datetime.now(UTC) - timedelta(days=50)).isoformat(), "reason": "A wrong clock"}
    ok(clinician.put(f"/v1/assessments/{moved['id']}/date", json=earlier))
    assert (other.marked(), other.trend()["possible_worsening"]) == ({}, None)

    duplicate = type(followed)(clinician)
    ok(duplicate.milestone(60))
    worse = duplicate.sends(1, hoarse=True)
    ok(clinician.post(f"{followed.path}/merge", json={"duplicate_id": duplicate.id}))
    trend = followed.trend()
    assert ([point["id"] for point in trend["points"]], len(trend["milestones"])) == ([well, worse], 1)
    assert (followed.marked(), followed.told()) == ({worse: "possible"}, [worse])
