// On an assessment's page: withdrawing, moving and redating it, and what has been done to it.

import { button, h, named, notice, paragraphs } from "../../shared/dom.js";
import { ask, field, input } from "../../shared/forms.js";
import { localTime, momentOf } from "../../shared/time.js";
import { card, toast } from "../parts.js";
import { api } from "../session.js";
import { recordedText } from "../standing.js";
import { otherPatient } from "./other-patient.js";

/** @typedef {(assessment: Api.Assessment, onMended: () => unknown) => HTMLDialogElement} Mending */

/** @type {Record<Api.Correction["kind"], string>} */
const DONE = {
  withdrawn: "Withdrawn",
  moved_away: "Recordings moved to another assessment",
  moved_here: "Recordings moved here from a withdrawn assessment",
  redated: "Date corrected",
  audio_erased: "Audio erased",
};

/** @param {Api.Assessment} assessment */
export const wasMoved = ({ corrections }) => corrections.some(({ kind }) => kind === "moved_away");

const reasonField = () =>
  field(
    "Reason",
    h("textarea", { name: "reason", rows: 2, required: true, maxlength: 10_000, dir: "auto" }),
    "For the care team. The patient does not see it.",
  );

/** @param {Api.Assessment} assessment */
const aboutAdvice = ({ review, withdrawn_at: withdrawn }) =>
  review &&
  !withdrawn &&
  notice(
    "warning",
    "The patient may have read its review. Their page will drop it, and tell them not to follow it. If it matters, speak to them too.",
  );

/** @type {Mending} */
const withdraw = (assessment, onMended) =>
  ask("Withdraw this assessment?", {
    fields: [
      h(
        "p",
        "It is marked as entered in error, and leaves the worklist, the trend and the exports. You can still open it from the patient’s page.",
      ),
      aboutAdvice(assessment),
      assessment.warning_sign &&
        !assessment.reviewed &&
        notice("danger", "Its answers hold a warning sign that nobody has reviewed. That is withdrawn too."),
      reasonField(),
    ],
    action: "Withdraw",
    look: "destructive",
    async submit({ reason }) {
      const path = { assessment_id: assessment.id };
      await api.post("/v1/assessments/{assessment_id}/withdraw", { path, json: { reason } });
      toast("The assessment has been withdrawn.");
      await onMended();
    },
  });

/**
 * @param {Api.Assessment} assessment
 * @param {Api.Move} json
 * @param {AbortSignal} closed
 */
async function send(assessment, json, closed) {
  const path = { assessment_id: assessment.id };
  const { id, patient } = await api.post("/v1/assessments/{assessment_id}/move", { path, json });
  toast(["This is now a new assessment of ", named(patient.name), "."]);
  if (!closed.aborted) location.hash = `#/assessments/${id}`;
}

/** @type {Mending} */
function move(assessment) {
  const sees = "These clinicians will see this assessment:";
  const other = otherPatient("Whose voice it is", assessment.patient, { sees });
  return ask("Move to the right patient", {
    fields: [
      h("p", "They get its recordings, answers and result, to be reviewed afresh. Here it is withdrawn."),
      aboutAdvice(assessment),
      other.fields,
      assessment.findings &&
        h(
          "label.choice",
          h("input", { type: "checkbox", name: "with_findings" }),
          "The findings and the note are about them too",
        ),
      reasonField(),
    ],
    action: "Move",
    submit: ({ reason, with_findings: withFindings }, _, closed) =>
      other.withChoice((id, shareWith) =>
        send(
          assessment,
          { patient_id: id, reason, with_findings: Boolean(withFindings), share_with: shareWith },
          closed,
        ),
      ),
  });
}

/** @type {Mending} */
const enterAgain = (assessment) =>
  ask("Enter this assessment again?", {
    fields: [
      h("p", "Its recordings, result and findings become a new assessment, to be reviewed afresh."),
      reasonField(),
    ],
    action: "Enter it again",
    submit: ({ reason }, _, closed) =>
      send(
        assessment,
        { patient_id: assessment.patient_id, reason, with_findings: true, share_with: [] },
        closed,
      ),
  });

/** @type {Mending} */
const redate = (assessment, onMended) =>
  ask("Correct the date", {
    fields: [
      h("p", `It is now: ${recordedText(assessment)}.`),
      input("Recorded at", "recorded_at", {
        type: "datetime-local",
        value: !assessment.date_uncertain && localTime(Date.parse(assessment.recorded_at)),
        max: "9999-12-31T00:00",
      }),
      reasonField(),
    ],
    action: "Save",
    async submit({ recorded_at: typed, reason }) {
      await api.put("/v1/assessments/{assessment_id}/date", {
        path: { assessment_id: assessment.id },
        json: { recorded_at: new Date(typed).toISOString(), reason },
      });
      toast("The date has been corrected.");
      await onMended();
    },
  });

/** @type {Mending} */
const eraseAudio = (assessment, onMended) =>
  ask("Erase its audio?", {
    fields: h("p", "Do this for the voice of somebody who is not your patient. It cannot be undone."),
    action: "Erase for good",
    look: "destructive",
    async submit() {
      await api.delete("/v1/assessments/{assessment_id}/audio", { path: { assessment_id: assessment.id } });
      toast("The audio has been erased.");
      await onMended();
    },
  });

/** @param {Api.Correction} correction */
const byline = (correction) => [named(correction.clinician_name), `, ${momentOf(correction.created_at)}`];

/** @param {Api.Correction} correction */
const done = (correction) =>
  h(
    "div.review",
    h(
      "p",
      h("strong", DONE[correction.kind]),
      correction.former_recorded_at && ` from ${momentOf(correction.former_recorded_at)}`,
    ),
    correction.reason && paragraphs(correction.reason),
    h("p.hint", byline(correction)),
  );

/**
 * @param {Api.Assessment} assessment
 * @param {() => unknown} onMended
 */
export function correctionsCard(assessment, onMended) {
  /** @type {(label: string, mend: Mending) => Node} */
  const offer = (label, mend) => button(label, () => mend(assessment, onMended));
  const offers = assessment.withdrawn_at
    ? [
        offer("Enter it again…", enterAgain),
        assessment.recordings.some((each) => each.has_audio) && offer("Erase the audio…", eraseAudio),
      ]
    : [offer("Correct the date…", redate), offer("Withdraw…", withdraw)];
  return card(
    "Corrections",
    assessment.corrections.map(done),
    !wasMoved(assessment) && h("div.actions", offer("Move to another patient…", move), offers),
  );
}

/** @param {Api.Assessment} assessment */
export function withdrawnNotice({ corrections }) {
  const withdrawal = corrections.find(({ kind }) => kind === "withdrawn");
  return (
    withdrawal &&
    notice(
      "danger",
      h("strong", "Withdrawn: this assessment was entered in error, and counts nowhere."),
      paragraphs(withdrawal.reason),
      h("p.hint", byline(withdrawal)),
    )
  );
}

/**
 * @param {Api.Assessment} assessment
 */
export async function duplicatesNotice({ id, patient_id: patientId, withdrawn_at: withdrawn }) {
  if (withdrawn) return null;
  const { items } = await api.get("/v1/assessments/{assessment_id}/duplicates", {
    path: { assessment_id: id },
  });
  /** @param {Api.Duplicate} other */
  const item = (other) =>
    h(
      "li",
      h(
        "a",
        { href: `#/assessments/${other.assessment_id}` },
        other.patient_id === patientId ? "This patient" : ["Another patient, ", named(other.patient_name)],
        `, ${momentOf(other.recorded_at)}`,
      ),
    );
  return (
    items.length > 0 &&
    notice(
      "warning",
      h("strong", "The very same file is in another assessment. Withdraw the wrong one."),
      h("ul", items.map(item)),
    )
  );
}
