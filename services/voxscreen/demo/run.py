"""The demo from start to finish: serve, fill, tell the visitor what is there, and wait."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import httpx
from typer import echo

from voxscreen.acoustics.encoder.weights import FOLDER_VARIABLE
from voxscreen.demo.clinic import PATIENTS, Caller, fill_clinic, log_in, offer_pairing, synthetic_patients
from voxscreen.demo.folder import DemoFolder
from voxscreen.demo.logins import Login, make_logins
from voxscreen.demo.server import HOST, serving, stopped
from voxscreen.runtime.settings import PREFIX

# An urgent assessment becomes overdue while the visitor is still logging in, not in an hour.
_SETTINGS = {"ESCALATE_URGENT_AFTER_S": "5", "CHORE_INTERVAL_S": "5"}


def _use_own_settings() -> None:
    """The shell may name a real database, bucket or mail server, which nothing synthetic may reach."""
    for name in [name for name in os.environ if name.upper().startswith(PREFIX)]:
        # `fetch-encoder` and the image put the encoder where this says.
        if name != FOLDER_VARIABLE:
            del os.environ[name]
    os.environ.update({PREFIX + name: value for name, value in _SETTINGS.items()})


def _decisions(clinician: Caller, patients: Mapping[str, str]) -> Iterator[Sequence[str]]:
    yield "Patient", "Recorded", "Channels", "Outcome", "Score", "Review"
    for patient_id, name in patients.items():
        entries = clinician.call("GET", "/v1/assessments", params={"patient_id": patient_id})["items"]
        for entry in sorted(entries, key=lambda entry: entry["recorded_at"]):
            yield (
                name,
                entry["recorded_at"][:10],
                "+".join(entry["channels"]),
                entry["outcome"] or entry["status"],
                entry["probability_text"] or "",
                entry["verdict"] or "",
            )


def _in_columns(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _welcome(clinician: Caller, logins: Sequence[Login], address: str) -> None:
    patients = synthetic_patients(clinician)
    echo("\n".join(["", *_in_columns(list(_decisions(clinician, patients))), ""]))
    echo("Every patient and recording is synthetic. They show the product, not its accuracy.\n")
    echo(f"Dashboard: {address}/")
    for login in logins:
        echo(f"  {login.name + ':':16}{login.email:24}password {login.password}")
    if patients:
        patient_id, name = next(iter(patients.items()))
        offer = offer_pairing(clinician, patient_id, "phone", "This browser")
        echo(f"Patient's page, as {name}: {offer['pairing_url']}")


def run_demo(data_dir: Path, port: int) -> None:
    """Serves until it is interrupted, or its server stops."""
    _use_own_settings()
    folder, address = DemoFolder(data_dir), f"http://{HOST}:{port}"
    folder.claim()
    echo(f"Starting voxscreen. Its log is {folder.log}.")
    with (
        httpx.Client(base_url=address, timeout=90, trust_env=False) as client,
        serving(folder, port, client) as server,
    ):
        logins = make_logins(folder.path)
        clinician = log_in(client, logins[0])
        if folder.filled.exists():
            echo(f"This is the clinic as you left it. Remove {folder.path} to start afresh.")
        else:
            for name in fill_clinic(clinician, log_in(client, logins[1])):
                echo(f"  {name}: {PATIENTS[name].shows}")
            folder.filled.touch()
        _welcome(clinician, logins, address)
        echo("\nServing. Press Ctrl+C to stop.")
        server.wait()
        raise stopped(folder)
