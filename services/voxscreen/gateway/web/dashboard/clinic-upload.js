// Uploading a recording that was made in the clinic.

import { h, named } from "../shared/dom.js";
import { ask, input } from "../shared/forms.js";
import { capturedAt, checkSize, newIdempotencyKey, uploadTimeoutS } from "../shared/uploads.js";
import { call } from "./session.js";
import { CHANNELS } from "./standing.js";

const localTime = (ms) => new Date(ms - new Date(ms).getTimezoneOffset() * 60_000).toISOString().slice(0, 16);

export function uploadInClinic(patient) {
  // A second try with the same files is harmless. Other files are another upload.
  let key;
  let timeWasTyped = false;

  function onchange({ target }) {
    key = newIdempotencyKey();
    const [file] = target.files;
    if (file && !timeWasTyped) target.form.elements.recorded_at.value = localTime(capturedAt(file));
  }

  async function submit(values) {
    const parts = Object.keys(CHANNELS).filter((channel) => values[channel].name);
    if (!parts.length) throw new Error("Choose a voice file, an EGG file, or both.");
    const body = new FormData();
    body.set("recorded_at", new Date(values.recorded_at).toISOString());
    for (const part of parts) {
      checkSize(values[part]);
      body.set(part, values[part], "recording");
    }
    const reply = await call("POST", `/v1/patients/${patient.id}/recordings`, {
      body,
      headers: { "Idempotency-Key": key },
      timeoutS: uploadTimeoutS(values.voice.size + values.egg.size),
    });
    location.hash = `#/assessments/${reply.body.assessment_id}`;
  }

  ask("Upload a recording", {
    fields: [
      h(
        "p",
        "For ",
        h("strong", named(patient.name)),
        ". A stereo file with voice and EGG goes in either field.",
      ),
      Object.entries(CHANNELS).map(([channel, label]) =>
        input(`${label} file`, channel, { type: "file", required: false, onchange }),
      ),
      input("Recorded at", "recorded_at", {
        type: "datetime-local",
        value: localTime(Date.now()),
        oninput: () => (timeWasTyped = true),
        hint: "Taken from the file. A voice and an EGG within ten minutes of each other are fused.",
      }),
    ],
    action: "Upload",
    submit,
  });
}
