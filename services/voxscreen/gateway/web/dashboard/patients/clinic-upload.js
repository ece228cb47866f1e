// Uploading a recording that was made in the clinic.

import { CHANNELS, JOINING_MINUTES } from "../../rules.js";
import { fill, h, messageOf, named } from "../../shared/dom.js";
import { FieldError } from "../../shared/faults.js";
import { ageOf, checkSize } from "../../shared/files.js";
import { ask, field, input } from "../../shared/forms.js";
import { localTime, momentOf } from "../../shared/time.js";
import { newIdempotencyKey, uploadTimeoutS } from "../../shared/uploads.js";
import { api } from "../session.js";

const PARTS = /** @type {const} */ (["voice", "speech", "phonation", "egg"]);

/** The files' own date is offered only if it can be believed, and never in place of one that was typed. */
function dateFields() {
  let typed = false;
  const time = h("input", { type: "datetime-local", name: "recorded_at", max: "9999-12-31T00:00" });
  const unknown = h("input", { type: "checkbox", name: "date_uncertain" });
  const source = h("p.hint", { role: "status" });
  time.addEventListener("input", () => {
    typed = Boolean(time.value);
    source.textContent = "";
  });
  unknown.addEventListener("change", () => time.toggleAttribute("disabled", unknown.checked));

  /** @param {File[]} files */
  function suggest(files) {
    if (typed) return;
    const stamps = files.map((file) => file.lastModified);
    const agree = Math.max(...stamps) - Math.min(...stamps) <= JOINING_MINUTES * 60_000;
    const believed = files.length > 0 && agree && files.every((file) => ageOf(file) !== null);
    time.value = believed ? localTime(Math.min(...stamps)) : "";
    const doubt =
      files.length > 0 &&
      `Dated ${stamps.map(momentOf).join(" and ")}, which may be wrong. When was it recorded?`;
    fill(source, believed ? "Taken from the file." : doubt && h("strong", doubt));
  }

  const fusing = `Recordings within ${JOINING_MINUTES} minutes of each other are fused.`;
  const without = "The date is not known. Leave it out of fusion and trends.";
  return {
    suggest,
    fields: [h("div", field("Recorded at", time, fusing), source), h("label.choice", unknown, without)],
  };
}

/** A bar that shows while an upload runs. */
export function uploadProgress() {
  const [bar, words] = [h("progress", { max: 1, "aria-label": "Upload" }), h("span.hint")];
  const element = h("div.upload-progress", { hidden: true }, bar, words);
  /** @param {number | null} share */
  function show(share) {
    [element.hidden, bar.value] = [share === null, share ?? 0];
    if (share === 0) element.scrollIntoView({ block: "nearest" });
    words.textContent =
      share === 1 ? "Sent. The server is checking it." : `${Math.floor(100 * bar.value)}% sent`;
  }
  return { element, show };
}

/**
 * Resolves to the assessment's id. `cancelled` stops it, unless all of it has left: the server may then keep it,
 * and only its reply can say so.
 * @param {string} patientId
 * @param {[part: string, file: File][]} files
 * @param {Record<string, string>} fields
 * @param {{key: string, cancelled: AbortSignal, progress: ReturnType<typeof uploadProgress>}} controls
 */
export async function sendFiles(patientId, files, fields, { key, cancelled, progress }) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) body.set(name, value);
  for (const [part, file] of files) {
    try {
      checkSize(file);
    } catch (error) {
      throw new FieldError(part, messageOf(error));
    }
    body.set(part, file, "recording");
  }
  const stopping = new AbortController();
  let sent = 0;
  /** @param {number} share */
  function onProgress(share) {
    sent = share;
    progress.show(share);
    stop();
  }
  const stop = () => cancelled.aborted && sent < 1 && stopping.abort();
  cancelled.addEventListener("abort", stop);
  onProgress(0);
  try {
    const receipt = await api.post("/v1/patients/{patient_id}/recordings", {
      path: { patient_id: patientId },
      body,
      headers: { "Idempotency-Key": key },
      timeoutS: uploadTimeoutS(files.reduce((bytes, [, file]) => bytes + file.size, 0)),
      signal: stopping.signal,
      onProgress,
    });
    return receipt.assessment_id;
  } finally {
    progress.show(null);
  }
}

/** @param {Api.Patient} patient */
export function uploadInClinic(patient) {
  // A second try with the same files is harmless. Other files are another upload.
  let key = "";
  const [date, progress] = [dateFields(), uploadProgress()];

  /** @param {Ui.FieldEvent} event */
  function onchange({ target }) {
    key = newIdempotencyKey();
    date.suggest(
      [...(target.form?.querySelectorAll("input") ?? [])].flatMap(({ files }) => [...(files ?? [])]),
    );
  }

  /**
   * @param {Record<typeof PARTS[number], File> & {recorded_at?: string, date_uncertain?: string}} values
   * @param {HTMLFormElement} _
   * @param {AbortSignal} closed
   */
  async function submit(values, _, closed) {
    /** @type {[string, File][]} */
    const files = PARTS.filter((part) => values[part].name).map((part) => [part, values[part]]);
    if (!files.length) throw new FieldError(PARTS[0], "Choose at least one file.");
    /** @type {Record<string, string>} */
    const fields = {};
    if (values.date_uncertain) fields.date_uncertain = "true";
    else if (values.recorded_at) fields.recorded_at = new Date(values.recorded_at).toISOString();
    else
      throw new FieldError("recorded_at", "Type when it was recorded, or tick that the date is not known.");
    const id = await sendFiles(patient.id, files, fields, { key, cancelled: closed, progress });
    if (!closed.aborted) location.hash = `#/assessments/${id}`;
  }

  ask("Upload a recording", {
    fields: [
      h(
        "p",
        "For ",
        h("strong", named(patient.name)),
        ". A stereo file with voice and EGG goes in either of those fields.",
      ),
      PARTS.map((channel) =>
        input(`${CHANNELS[channel]} file`, channel, { type: "file", required: false, onchange }),
      ),
      date.fields,
      progress.element,
    ],
    action: "Upload",
    submit,
  });
}
