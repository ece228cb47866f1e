// A patient who has been erased, or whose care team the user has left, leaves every tab.

import { isGone, Problem } from "../../shared/http.js";
import { poll, pollNow } from "../../shared/time.js";
import { forgetDraftsAbout } from "../drafts.js";
import { POLL_S } from "../listing.js";
import { toast } from "../parts.js";
import { api } from "../session.js";

const tabs = new BroadcastChannel("lost patients");

/** @param {MessageEvent<string>} message */
tabs.onmessage = ({ data: patientId }) => {
  forgetDraftsAbout(patientId);
  pollNow();
};

/** @param {string} patientId */
export function losePatient(patientId) {
  forgetDraftsAbout(patientId);
  tabs.postMessage(patientId);
}

/**
 * Goes to the patient into whom this one was merged, if that is why they are gone.
 * @param {unknown} problem
 * @param {AbortSignal} signal
 */
export function followMerge(problem, signal) {
  if (signal.aborted || !(problem instanceof Problem && problem.mergedInto)) return false;
  toast("That patient has been merged into this one.");
  location.replace(`#/patients/${problem.mergedInto}`);
  return true;
}

/**
 * For a view of one patient, which must end if a colleague erases them or takes the user off the team.
 * @param {string} patientId
 * @param {Dashboard.Page} page
 */
export function watchPatient(patientId, { signal, redraw }) {
  poll(POLL_S, signal, () =>
    api.get("/v1/patients/{patient_id}", { path: { patient_id: patientId } }).catch((problem) => {
      if (!isGone(problem) || signal.aborted || followMerge(problem, signal)) return;
      losePatient(patientId);
      return redraw();
    }),
  );
}
