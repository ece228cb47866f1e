// What has become of the patient's recordings. Never a score: that is for a clinician to review first.

import { PHONE_TASKS } from "../../rules.js";
import { button, h, notice, saveFile } from "../../shared/dom.js";
import { PARTS } from "../../shared/sitting/parts.js";
import { momentOf } from "../../shared/time.js";
import { hasWarningSign } from "../answers.js";
import { release } from "../holding.js";
import { discard } from "../outbox.js";

const THANKS_MS = 24 * 3600 * 1000;

/** @param {Phone.Entry} [entry] */
export const needsRetake = (entry) => entry?.state === "refused" || Boolean(entry?.advice?.length);

/** @param {Phone.Entry} entry */
const held = (entry) =>
  notice(
    "warning",
    h("h2", "Recorded, but not sent"),
    h(
      "ul",
      entry.parts.map(({ channel }) => h("li", PARTS[channel].name)),
    ),
    button("Send it now", () => release(entry.pairing)),
  );

/** @param {Phone.Entry} entry */
function refused(entry) {
  return notice(
    "danger",
    h("h2", "A recording was not sent"),
    entry.parts.map(({ channel }) => h("p", h("strong", PARTS[channel].name), `: ${entry.reason}`)),
    hasWarningSign(entry.answers) &&
      h("p", "The answers that went with it were not sent either. Record again, or call your clinic."),
    entry.parts.map(({ audio, fileName }) =>
      button("Save it as a file", () => saveFile(new Blob([audio]), fileName)),
    ),
    button("Remove it", () => discard(entry)),
  );
}

/** @param {Api.Retake} retake */
function retakeAdvice({ channel, advice }) {
  const task = PHONE_TASKS.find((name) => name === channel);
  return h("p", task && [h("strong", PARTS[task].name), ": "], advice.join(" "));
}

/** @param {Phone.Entry[]} all */
function waiting(all) {
  if (!all.some((entry) => entry.delayed)) return notice("info", h("h2", "Sending your recording…"));
  return notice(
    "warning",
    h("h2", all.length > 1 ? `${all.length} recordings are not sent yet` : "Not sent yet"),
    h("p", "Your clinic cannot be reached just now. What you recorded is safe on this phone."),
    h("p", "It is sent by itself when this page is open and the connection is back."),
  );
}

/** @param {Phone.Entry} entry */
function delivered(entry) {
  if (entry.state === "sent") return notice("info", h("h2", "Sent. Checking the sound…"));
  if (needsRetake(entry)) {
    return notice(
      "warning",
      h("h2", "Please record again"),
      entry.retakes?.map(retakeAdvice) ?? entry.advice?.map((advice) => h("p", advice)),
    );
  }
  const recordedAt = entry.when && "settled" in entry.when ? entry.when.settled : entry.recordedAt;
  return (
    Date.now() - (entry.checkedAt ?? entry.queuedAt) < THANKS_MS &&
    notice(
      "good",
      h(
        "h2",
        entry.refused?.length ? "Your clinic has the rest." : "Thank you. Your clinic has your recording.",
      ),
      h(
        "p.hint",
        recordedAt
          ? `Recorded ${momentOf(recordedAt)}`
          : "It was sent without a date, as that is not known for sure.",
      ),
      h("p", "This is not a result. Your clinician will look at it and reply here."),
    )
  );
}

/**
 * Whoever holds the phone now is told that these exist, and nothing of what is in them.
 * @param {Phone.Entry} entry
 */
function fromEarlierPairing(entry) {
  const text = "A recording from an earlier connection";
  if (["held", "waiting"].includes(entry.state))
    return notice("info", `${text} is still to be sent, under that connection.`);
  const remove = button("Remove it", () => discard(entry));
  return entry.state === "refused" && notice("warning", h("p", `${text} could not be sent.`), remove);
}

/**
 * @param {Phone.Pairing | undefined} pairing
 * @param {Phone.Entry[]} entries
 */
export function sendingStatus(pairing, entries) {
  const own = entries.filter((entry) => entry.pairing.id === pairing?.id);
  const unsent = own.filter((entry) => entry.state === "waiting");
  const latest = own.at(-1);
  return [
    own.filter((entry) => entry.state === "held").map(held),
    unsent.length > 0 && waiting(unsent),
    latest && ["sent", "checked"].includes(latest.state) && delivered(latest),
    own.filter((entry) => entry.state === "refused").map(refused),
    entries.filter((entry) => !own.includes(entry)).map(fromEarlierPairing),
  ];
}
