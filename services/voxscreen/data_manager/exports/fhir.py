"""An assessment as a FHIR R4 Bundle."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any
from uuid import UUID, uuid5

from voxscreen.clinic.findings import RATINGS
from voxscreen.clinic.sittings.answers import Answers
from voxscreen.data_manager.assessments.schemas import Assessment
from voxscreen.data_manager.exports import statements
from voxscreen.data_manager.findings.schemas import Findings
from voxscreen.data_manager.patients.schemas import Identifier, Patient
from voxscreen.results.readings import CHANNEL_NAMES, Reading
from voxscreen.results.report import CapeV
from voxscreen.runtime.fields import new_id, now

Json = dict[str, Any]

# The measures depend on our algorithms, so they have codes of our own. docs/exports.md lists them.
CODE_SYSTEM = "urn:uuid:5b0f6c1e-8d0a-4f6b-9c57-3a2e7d41b9c8"
_UCUM = "http://unitsofmeasure.org"
_HL7 = "http://terminology.hl7.org/CodeSystem/"
_INTERPRETATIONS = {"low": ("L", "Low"), "normal": ("N", "Normal"), "high": ("H", "High")}
_UNRELIABLE = "Unreliable on this signal type"
_URI = re.compile(r"(https?://|urn:)\S+", re.IGNORECASE)
_NOT_FOR_THE_PATIENT = {"security": [{"system": f"{_HL7}v3-ActCode", "code": "NOPAT"}]}


def bundle(assessment: Assessment, *, subtype: bool = False) -> Json:
    patient, review = assessment.patient, statements.present_review(assessment)
    issued = [each.created_at for each in (*assessment.revisions[-1:], review) if each] + _amended_at(
        assessment
    )
    about = {
        "status": _status(assessment),
        "subject": _reference(patient.id),
        **_effective(assessment),
        "issued": max(issued).isoformat() if issued else None,
    }
    participants = [_patient(patient)]
    observed = [(code, fields | _category("survey")) for code, fields in _answers(assessment.answers)]
    if report := assessment.report:
        model_id = _id_within(CODE_SYSTEM, report.model_version)
        error_rates = assessment.summary and assessment.summary.error_rates
        participants.append(
            _resource(
                "Device",
                model_id,
                deviceName=[{"name": "voxscreen", "type": "model-name"}],
                version=[{"value": report.model_version}],
                note=[{"text": error_rates}] if error_rates else None,
            )
        )
        by_model = _category("exam") | {"device": _reference(model_id)}
        observed[:0] = [(code, fields | by_model) for code, fields in _results(assessment, subtype)]
    reviewer = [_reference(review.clinician_id)] if review else None
    clinicians = {each.clinician_id: each.clinician_name for each in (review, assessment.findings) if each}
    participants += (
        _resource("Practitioner", key, name=[{"text": name}]) for key, name in clinicians.items()
    )
    if found := assessment.findings:
        by_clinician = _category("exam") | {"performer": [_reference(found.clinician_id)]}
        observed[:0] = [(code, by_clinician | fields) for code, fields in _found(found)]
    if review:
        verdict = {
            "valueCodeableConcept": _own(review.verdict, review.verdict.capitalize()),
            "performer": reviewer,
            "note": [
                {"text": f"{label}: {text}"}
                for label, text in (("Message", review.message), ("Therapy", review.therapy))
                if text
            ],
        }
        observed.insert(0, (_own("verdict", "Clinician's verdict"), verdict | _category("exam")))
    observations = [
        _resource(
            "Observation", _id_within(assessment.id, code["coding"][0]["code"]), code=code, **about, **more
        )
        for code, more in observed
    ]
    diagnostic_report = _resource(
        "DiagnosticReport",
        assessment.id,
        code=_own("voice-screening", "Voice screening"),
        **about,
        resultsInterpreter=reviewer,
        result=[_reference(observation["id"]) for observation in observations],
        conclusion=_conclusion(assessment),
        conclusionCode=[verdict["valueCodeableConcept"]] if review else None,
    )
    return {
        "resourceType": "Bundle",
        "id": new_id(),
        "type": "collection",
        "timestamp": now().isoformat(),
        "entry": [
            {"fullUrl": f"urn:uuid:{resource['id']}", "resource": resource}
            for resource in (diagnostic_report, *participants, *observations)
        ],
    }


def _patient(patient: Patient) -> Json:
    resource = _resource(
        "Patient",
        patient.id,
        name=[{"text": patient.name}],
        gender=patient.sex,
        birthDate=patient.birth_date.isoformat(),
        link=[
            {"other": {"identifier": _own_identifier(key)}, "type": "replaces"} for key in patient.former_ids
        ],
    )
    resource["identifier"] += map(_identifier, patient.identifiers)
    return resource


def _identifier(identifier: Identifier) -> Json:
    """FHIR's system is a URI, so a label such as MRN goes in as the type."""
    system = identifier.system
    issuer = {"system": system} if _URI.fullmatch(system) else {"type": {"text": system}}
    return issuer | {"value": identifier.value}


def _amended_at(assessment: Assessment) -> list[datetime]:
    return [each.created_at for each in (assessment.findings, *assessment.corrections) if each]


def _effective(assessment: Assessment) -> Json:
    """A period with no start is how FHIR says "at some time before"."""
    moment = assessment.recorded_at.isoformat()
    return (
        {"effectivePeriod": {"end": moment}} if assessment.date_uncertain else {"effectiveDateTime": moment}
    )


def _status(assessment: Assessment) -> str:
    if assessment.withdrawn_at:
        return "entered-in-error"
    if (review := statements.present_review(assessment)) is None:
        if assessment.report is None and assessment.status == "pending":
            return "registered"
        return "cancelled" if assessment.status == "failed" else "preliminary"
    if len(assessment.reviews) == 1 and all(
        moment <= review.created_at for moment in _amended_at(assessment)
    ):
        return "final"
    return "amended" if len({review.verdict for review in assessment.reviews}) == 1 else "corrected"


def _conclusion(assessment: Assessment) -> str:
    review, report = statements.present_review(assessment), assessment.report
    if assessment.withdrawn_at:
        return statements.WITHDRAWN
    heading, meaning = statements.outcome_in_words(assessment)
    sentences = [
        f"Clinician's verdict: {statements.VERDICTS[review.verdict].lower()}."
        if review
        else statements.NOT_REVIEWED,
        *statements.cautions(assessment),
        f"Automatic screening: {heading.lower()}. {meaning}",
        *filter(None, [assessment.summary.explanation if assessment.summary else None]),
        *(f"{CHANNEL_NAMES[p.channel]}: {p.message}" for p in (report.problems if report else ())),
        statements.DISCLAIMER,
    ]
    return " ".join(sentences)


def _results(assessment: Assessment, subtype: bool) -> Iterator[tuple[Json, Json]]:
    report = assessment.report
    assert report is not None
    outcome = _own(report.outcome, report.outcome.capitalize())
    yield _own("outcome", "Automatic screening outcome"), {"valueCodeableConcept": outcome}
    if report.probability is not None:
        code = _own("probability", "Probability of pathology, at equal priors")
        yield code, {"valueQuantity": _quantity(report.probability)}
    for channel, name in CHANNEL_NAMES.items():
        if score := report.scores.of(channel):
            code = _own(f"{channel}.probability", f"{name}: Probability of pathology, at equal priors")
            yield code, {"valueQuantity": _quantity(score.probability)}
    for scale, rating in report.cape_v or ():
        if rating:
            code = _own(f"cape_v.{scale}", f"Estimated CAPE-V: {CapeV.model_fields[scale].title}")
            span = {
                "low": _quantity(rating.low, "", "{score}"),
                "high": _quantity(rating.high, "", "{score}"),
            }
            interval = {"code": _own("interval", "90% interval"), "valueRange": span}
            yield code, {"valueQuantity": _quantity(rating.estimate, "", "{score}"), "component": [interval]}
    if report.subtype and subtype:
        # As a coded value, "edema" would be read as a diagnosis.
        yield _own("subtype", "Subtype suggestion"), {"valueString": report.subtype.message}
    for reading in assessment.readings:
        measure = reading.measure
        code = _own(f"{measure.channel}.{measure.name}", f"{CHANNEL_NAMES[measure.channel]}: {measure.label}")
        yield code, _measured(reading)


def _found(found: Findings) -> Iterator[tuple[Json, Json]]:
    if found.diagnoses:
        parts = [
            {"code": _own("findings.diagnosis", "Diagnosis"), "valueCodeableConcept": {"text": diagnosis}}
            for diagnosis in found.diagnoses
        ]
        whole = {"valueString": "; ".join(found.diagnoses), "component": parts}
        yield _own("findings.diagnoses", "Clinician's diagnoses"), whole
    if found.laryngoscopy:
        yield _own("findings.laryngoscopy", "Laryngoscopy"), {"valueString": found.laryngoscopy}
    if found.confirmed:
        shown = {"valueCodeableConcept": _own(found.confirmed, found.confirmed.capitalize())}
        yield _own("findings.confirmed", "Confirmed by examination"), shown
    for name, (label, scales, _) in RATINGS.items():
        for scale, rating in getattr(found, name):
            if rating is not None:
                code = _own(
                    f"findings.{name}.{scale}", f"Clinician's {label}: {scales.model_fields[scale].title}"
                )
                yield code, {"valueQuantity": _quantity(rating, "", "{score}")}
    if found.vhi_10 is not None:
        total = {"valueQuantity": _quantity(found.vhi_10, "", "{score}")}
        yield _own("findings.vhi_10", "VHI-10 total"), total | _category("survey")
    if found.note:
        note = {"valueString": found.note, "meta": _NOT_FOR_THE_PATIENT}
        yield _own("findings.note", "Clinician's note, not for the patient"), note


def _measured(reading: Reading) -> Json:
    units = reading.measure.unit, reading.measure.ucum
    if reading.value is None:
        return {"dataAbsentReason": {"text": "Undefined for this recording"}}
    fields: Json = {"valueQuantity": _quantity(reading.value, *units)}
    if limits := reading.limits:
        span = {"low": _quantity(limits.low, *units), "high": _quantity(limits.high, *units)}
        speakers = "Healthy speakers" if limits.sex == "any" else f"Healthy {limits.sex} speakers"
        fields["referenceRange"] = [span | {"appliesTo": [{"text": speakers}]}]
    if reading.unreliable:
        fields |= {"interpretation": [{"text": _UNRELIABLE}], "note": [{"text": _UNRELIABLE}]}
    elif reading.position:
        fields["interpretation"] = [
            _concept(f"{_HL7}v3-ObservationInterpretation", *_INTERPRETATIONS[reading.position])
        ]
    return fields


def _answers(answers: Answers) -> Iterator[tuple[Json, Json]]:
    for name, answer in answers:
        if answer is not None:
            kind = "valueBoolean" if isinstance(answer, bool) else "valueInteger"
            yield _own(f"answer.{name}", Answers.model_fields[name].title or name), {kind: answer}


def _resource(kind: str, resource_id: str, **fields: object) -> Json:
    """FHIR allows no null and no empty list. The identifier lets a receiver know a resource again."""
    present = {name: value for name, value in fields.items() if value not in (None, [])}
    return {"resourceType": kind, "id": resource_id, "identifier": [_own_identifier(resource_id)]} | present


def _own_identifier(resource_id: str) -> Json:
    return {"system": "urn:ietf:rfc:3986", "value": f"urn:uuid:{resource_id}"}


def _id_within(owner: str, name: str) -> str:
    return str(uuid5(UUID(owner), name))


def _reference(resource_id: str) -> Json:
    return {"reference": f"urn:uuid:{resource_id}"}


def _concept(system: str, code: str, display: str) -> Json:
    return {"coding": [{"system": system, "code": code, "display": display}], "text": display}


def _own(code: str, display: str) -> Json:
    return _concept(CODE_SYSTEM, code, display)


def _category(code: str) -> Json:
    return {"category": [_concept(f"{_HL7}observation-category", code, code.capitalize())]}


def _quantity(value: float, unit: str = "", ucum: str = "1") -> Json:
    return {"value": round(value, 4), "unit": unit or ucum.strip("{}"), "system": _UCUM, "code": ucum}
