import pypdfium2

from tests.support import sounds
from tests.support.clinic import ok, refused
from tests.support.fixtures import IN_PROCESS

pytestmark = IN_PROCESS


def printed(followed, **params):
    reply = followed.clinician.get(f"{followed.path}/progress.pdf", params=params)
    assert (reply.status_code, reply.headers["content-type"]) == (200, "application/pdf")
    pages = pypdfium2.PdfDocument(reply.content)
    return " ".join(word for page in pages for word in page.get_textpage().get_text_range().split())


def test_it_has_the_judgement_charts_milestones_and_two_visits(clinician, followed):
    assert "There are no results yet" in printed(followed)
    ill = followed.sends(40, hoarse=True)
    ok(clinician.review(clinician.settled(ill), "pathological"))
    ok(followed.milestone(35, note="#let x = 1 声帯", baseline="before"))
    ok(followed.milestone(-400, kind="therapy_end"))
    well = followed.sends(30)
    followed.sends(25, files={"egg": sounds.egg()})
    followed.sends(20, phone=clinician.pair(followed.id))
    followed.sends(10)

    words = printed(followed, first=ill, second=well, measures="hnr_db,egg.contact_quotient,avqi")
    measures = ok(clinician.get(f"{followed.path}/comparison", params={"second": well}))["measures"]
    cpps = next(each for each in measures if each["name"] == "cpps_db")
    for expected in (
        *("Followed Patient", "This voice has improved", followed.trend()["reasons"][0]["sentence"]),
        *("Harmonics-to-noise ratio, dB", "another device", "1 because it is an EGG alone"),
        *("Surgery #let x = 1 声帯", "End of therapy", "Clinician's verdict Pathological Not reviewed"),
        f"CPPS {cpps['first']} {cpps['second']} {cpps['difference']} dB",
    ):
        assert expected in words
    assert "CPPS, dB" not in words
    refused(clinician.get(f"{followed.path}/progress.pdf", params={"measures": "height"}), 422)
    assert "export_progress" in {entry["action"] for entry in clinician.items(f"{followed.path}/audit")}


def test_every_page_names_the_patient(clinician, followed):
    for days_ago in range(60):
        ok(followed.milestone(days_ago), 201)
    pages = pypdfium2.PdfDocument(clinician.get(f"{followed.path}/progress.pdf").content)
    assert len(pages) > 1 and all(
        "Followed Patient" in page.get_textpage().get_text_range() for page in pages
    )
