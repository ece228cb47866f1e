// Recording a sitting with the clinic's own microphone. Clinics share computers, so no audio is put on disk.

import { PHONE_TASKS } from "../../rules.js";
import { button, fill, focusHeading, h, messageOf, named, notice } from "../../shared/dom.js";
import { belongsTo, sittingFor } from "../../shared/sitting/identity.js";
import { recorderOf } from "../../shared/sitting/microphone.js";
import { sittingSteps } from "../../shared/sitting/steps.js";
import { newIdempotencyKey } from "../../shared/uploads.js";
import { say } from "../../shared/words.js";
import { unsentSittings } from "../drafts.js";
import { toast } from "../parts.js";
import { api, sendAsUser } from "../session.js";
import { sendFiles, uploadProgress } from "./clinic-upload.js";
import { watchPatient } from "./losing.js";

const WAIT_S = 20;

/**
 * With no answer in time there are none: the assessment's own page says what became of each recording.
 * @param {string} id
 * @returns {Promise<Api.Retake[]>}
 */
async function retakesOf(id) {
  const assessment = await api
    .get("/v1/assessments/{assessment_id}", { path: { assessment_id: id }, query: { wait: WAIT_S } })
    .catch(() => null);
  return PHONE_TASKS.flatMap((channel) => {
    const tries = assessment?.recordings.filter((recording) => recording.channel === channel) ?? [];
    if (!tries.length || tries.some(({ state }) => state === "scored" || state === "pending")) return [];
    const problems = assessment?.report?.problems.filter((problem) => problem.channel === channel) ?? [];
    const advice = problems.map(({ message }) => message);
    return { channel, advice: advice.length ? advice : ["This recording could not be analysed."] };
  });
}

/**
 * @param {Dashboard.Page} page
 * @param {string} id
 */
export async function clinicSittingView(page, id) {
  const reply = await /** @type {Api.Call} */ (sendAsUser)("GET", "/v1/patients/{patient_id}", {
    path: { patient_id: id },
  });
  const patient = reply.body;
  const behindMs = Date.parse(reply.headers.get("Date") ?? "") - Date.now() || 0;
  const view = h("div.stack");
  /** @type {import("../drafts.js").UnsentSitting} */
  const draft = unsentSittings.get(id) ?? { files: new Map(), key: "" };
  // An earlier visit's sitting goes on only while it has parts to send.
  if (!draft.files.size) draft.sitting = undefined;
  unsentSittings.set(id, draft);

  const underWay = h("div", draft.upload?.bar);

  /** @param {ReturnType<typeof uploadProgress>} progress */
  async function upload(progress) {
    const recordedAt = Math.min(...[...draft.files.values()].map((file) => file.lastModified)) + behindMs;
    const [first] = PHONE_TASKS.flatMap((task) => draft.files.get(task) ?? []);
    const fields = {
      sitting: String(draft.sitting?.id),
      recorded_at: new Date(recordedAt).toISOString(),
      recorder: JSON.stringify(recorderOf(first)),
    };
    const cancelling = new AbortController();
    progress.element.append(button("Cancel", () => cancelling.abort()));
    const controls = { key: draft.key, cancelled: cancelling.signal, progress };
    const assessmentId = await sendFiles(id, [...draft.files], fields, controls).catch((error) => {
      throw error.name === "AbortError" ? new Error("Cancelled. The recordings are still here.") : error;
    });
    if (cancelling.signal.aborted) toast("Too late to cancel. The sitting is saved.", "warning");
    draft.files.clear();
    return assessmentId;
  }

  function send() {
    const progress = uploadProgress();
    fill(underWay, progress.element);
    const done = upload(progress).finally(() => delete draft.upload);
    draft.upload = { bar: progress.element, done };
    return done.then(showOutcome);
  }

  /** @param {string} assessmentId */
  async function showOutcome(assessmentId) {
    const retakes = await retakesOf(assessmentId);
    const open = () => location.assign(`#/assessments/${assessmentId}`);
    if (page.signal.aborted) return;
    if (!retakes.length) return open();
    const tasks = PHONE_TASKS.filter((task) => retakes.some(({ channel }) => channel === task));
    fill(
      view,
      notice("info", "The sitting is saved. Only what could not be used is asked for again."),
      steps(tasks, retakes, ["Open the assessment as it is", open]),
    );
    focusHeading(view);
  }

  /**
   * @param {Sitting.Host["tasks"]} tasks
   * @param {Sitting.Host["retakes"]} retakes
   * @param {Sitting.Host["leave"]} leave
   */
  const steps = (tasks, retakes, [label, leave]) =>
    sittingSteps({
      tasks,
      recorded: [...draft.files.keys()],
      retakes,
      device: "microphone",
      takesFiles: false,
      signal: page.signal,
      async keep(task, file) {
        if (!draft.files.size) draft.sitting = sittingFor(file.lastModified, draft.sitting);
        draft.files.set(task, file);
        draft.key = newIdempotencyKey();
        return true;
      },
      unsent: async () => [...draft.files.keys()],
      send,
      leave: [
        label,
        () => {
          draft.files.clear();
          leave();
        },
      ],
    });

  // Parts from hours ago can still be sent, but nothing is added to them.
  const wanted = draft.sitting && !belongsTo(draft.sitting, Date.now()) ? [] : patient.tasks;
  const tasks = PHONE_TASKS.filter((task) => wanted.includes(task) || draft.files.has(task));
  const goOn = () => steps(tasks, [], ["Discard this sitting", () => location.assign(`#/patients/${id}`)]);
  // An upload goes on when its view is left. Until it ends, its parts can be neither changed nor discarded.
  fill(view, draft.upload ? h("div.sitting", h("h1", say("sitting.sending"))) : goOn());
  draft.upload?.done.then(showOutcome, (error) => fill(view, notice("warning", messageOf(error)), goOn()));
  watchPatient(id, page);
  return h(
    "div.stack.clinic-sitting",
    h("p", "A sitting for ", h("strong", named(patient.name))),
    view,
    underWay,
    h(
      "p.hint",
      "Until they are sent, the recordings are only in this tab. Closing or reloading it loses them.",
    ),
  );
}
