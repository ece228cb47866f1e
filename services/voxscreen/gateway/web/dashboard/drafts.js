// Reviews that are still being written. A draft outlives a reload, a new revision and an ended login, but
// not its tab, a logout, another user's login or its patient.

import { isGone } from "../shared/http.js";
import { api } from "./session.js";

/**
 * @typedef {object} UnsentSitting
 * @property {Map<Sitting.Task, File>} files
 * @property {string} key
 * @property {Sitting.Identity} [sitting]
 * @property {{bar: HTMLElement, done: Promise<string>}} [upload] While it is being sent.
 */

/**
 * Recordings made here and not yet sent, by patient. They outlive a change of view, and nothing more.
 * @type {Map<string, UnsentSitting>}
 */
export const unsentSittings = new Map();

const keys = () => Object.keys(sessionStorage).filter((key) => key.startsWith("draft "));

/**
 * @param {string} key
 * @returns {Partial<Api.NewReview> & {patientId?: string}}
 */
const read = (key) => JSON.parse(sessionStorage.getItem(key) ?? "{}");

/**
 * @param {Api.Profile} user
 * @param {Api.Assessment} assessment
 */
export function draftOf(user, { id, revision, patient_id: patientId }) {
  const key = `draft ${user.id} ${id}`;
  return {
    ...read(key),
    /** @param {object} values */
    keep: (values) => sessionStorage.setItem(key, JSON.stringify({ ...values, revision, patientId })),
    forget: () => sessionStorage.removeItem(key),
  };
}

/** @param {string} patientId */
export function forgetDraftsAbout(patientId) {
  unsentSittings.delete(patientId);
  for (const key of keys()) if (read(key).patientId === patientId) sessionStorage.removeItem(key);
}

/**
 * A list tells it without the audit trail saying that the record was read. Release 0.1.0 kept no patient's id.
 * @param {string} assessmentId
 * @param {string} [patientId]
 */
async function stillOurs(assessmentId, patientId) {
  try {
    if (patientId)
      return (
        (await api.get("/v1/assessments", { query: { patient_id: patientId, limit: 1 } })).items.length > 0
      );
    await api.get("/v1/assessments/{assessment_id}", { path: { assessment_id: assessmentId } });
    return true;
  } catch (problem) {
    return !isGone(problem);
  }
}

/**
 * For a patient who was erased or handed over at another computer.
 * @param {{id: string}} user
 */
export async function sweepDrafts(user) {
  for (const key of keys()) {
    const [, author, assessmentId] = key.split(" ");
    if (author !== user.id || !(await stillOurs(assessmentId, read(key).patientId)))
      sessionStorage.removeItem(key);
  }
}
