// What the patient is to record next: the rest of a sitting, the parts that were sent back, or a new sitting.

import { DEFAULT_TASKS, PHONE_TASKS } from "../../rules.js";
import { belongsTo } from "../../shared/sitting/identity.js";
import { outbox } from "../shelves.js";
import { entries } from "./outbox.js";

/**
 * @param {Phone.Pairing} pairing
 * @param {Phone.Entry[]} all
 */
export const latestOf = ({ id }, all) => all.findLast(({ pairing }) => pairing.id === id);

/**
 * @param {Phone.Pairing} pairing
 * @param {Phone.Entry[]} all
 * @returns {Phone.Round}
 */
export function nextRound(pairing, all) {
  const whole = { tasks: pairing.tasks ?? DEFAULT_TASKS, recorded: [], retakes: [] };
  const latest = latestOf(pairing, all);
  if (!latest?.sitting || latest.closed) return whole;
  const { sitting, state, parts, left = [], refused = [], retakes = [] } = latest;
  if (state !== "held" && !belongsTo(sitting, Date.now())) return whole;
  const recorded = all
    .filter((entry) => entry.state === "held" && entry.pairing.id === pairing.id)
    .flatMap((entry) => entry.parts.map(({ channel }) => channel));
  const sentBack = [...retakes, ...(state === "refused" ? parts : [])].map(({ channel }) => channel);
  const owed = [...recorded, ...left, ...refused, ...sentBack];
  const tasks = PHONE_TASKS.filter((task) => owed.includes(task));
  return tasks.length ? { sitting, tasks, recorded, retakes } : whole;
}

/** @param {Phone.Pairing} pairing */
export async function closeSitting(pairing) {
  const latest = latestOf(pairing, await entries());
  if (latest) await outbox.swap(latest.key, (stored) => stored && { ...stored, closed: true });
}

/**
 * What clinicians have written since the last recording arrived. While one is on its way, nothing is later.
 * @param {Phone.Entry | undefined} latest
 * @param {Api.Message[]} messages
 */
export function repliesSince(latest, messages) {
  if (latest && latest.state !== "checked") return [];
  const since = latest?.receivedAt ?? latest?.queuedAt ?? 0;
  return messages.filter((message) => !message.superseded && Date.parse(message.created_at) > since);
}
