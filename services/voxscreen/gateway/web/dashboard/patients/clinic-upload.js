// Uploading a recording that was made in the clinic.

import { CHANNELS, JOINING_MINUTES } from "../../rules.js";
import { h, named } from "../../shared/dom.js";
import { capturedAt, checkSize } from "../../shared/files.js";
import { ask, input } from "../../shared/forms.js";
import { newIdempotencyKey, uploadTimeoutS } from "../../shared/uploads.js";
import { api } from "../session.js";

const PARTS = /** @type {const} */ (["voice", "egg"]);

/** @param {number} ms */
const localTime = (ms) => new Date(ms - new Date(ms).getTimezoneOffset() * 60_000).toISOString().slice(0, 16);

/** @param {Api.Patient} patient */
export function uploadInClinic(patient) {
  // A second try with the same files is harmless. Other files are another upload.
  let key = "";
  let timeWasTyped = false;

  /** @param {Ui.FieldEvent} event */
  function onchange({ target }) {
    key = newIdempotencyKey();
    const [file, time] = [target.files?.[0], target.form?.elements.namedItem("recorded_at")];
    if (file && !timeWasTyped && time instanceof HTMLInputElement) time.value = localTime(capturedAt(file));
  }

  /** @param {{voice: File, egg: File, recorded_at: string}} values */
  async function submit(values) {
    const parts = PARTS.filter((channel) => values[channel].name);
    if (!parts.length) throw new Error("Choose a voice file, an EGG file, or both.");
    const body = new FormData();
    body.set("recorded_at", new Date(values.recorded_at).toISOString());
    for (const part of parts) {
      checkSize(values[part]);
      body.set(part, values[part], "recording");
    }
    const receipt = await api.post("/v1/patients/{patient_id}/recordings", {
      path: { patient_id: patient.id },
      body,
      headers: { "Idempotency-Key": key },
      timeoutS: uploadTimeoutS(values.voice.size + values.egg.size),
    });
    location.hash = `#/assessments/${receipt.assessment_id}`;
  }

  ask("Upload a recording", {
    fields: [
      h(
        "p",
        "For ",
        h("strong", named(patient.name)),
        ". A stereo file with voice and EGG goes in either field.",
      ),
      PARTS.map((channel) =>
        input(`${CHANNELS[channel]} file`, channel, { type: "file", required: false, onchange }),
      ),
      input("Recorded at", "recorded_at", {
        type: "datetime-local",
        value: localTime(Date.now()),
        oninput: () => {
          timeWasTyped = true;
        },
        hint: `Taken from the file. A voice and an EGG within ${JOINING_MINUTES} minutes of each other are fused.`,
      }),
    ],
    action: "Upload",
    submit,
  });
}
