// What has become of the patient's recordings. Never a score: that is for a clinician to review first.

import { PHONE_TASKS } from "../../rules.js";
import { button, h, notice, saveFile } from "../../shared/dom.js";
import { PARTS } from "../../shared/sitting/parts.js";
import { momentOf } from "../../shared/time.js";
import { say } from "../../shared/words.js";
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
    h("h2", say("sending.held")),
    h(
      "ul",
      entry.parts.map(({ channel }) => h("li", PARTS[channel].name)),
    ),
    button(say("sending.send_now"), () => release(entry.pairing)),
  );

/** @param {Phone.Entry} entry */
function refused(entry) {
  return notice(
    "danger",
    h("h2", say("sending.refused")),
    entry.parts.map(({ channel }) => h("p", h("strong", PARTS[channel].name), `: ${entry.reason}`)),
    hasWarningSign(entry.answers) && h("p", say("sending.answers_refused")),
    entry.parts.map(({ audio, fileName }) =>
      button(say("sending.save"), () => saveFile(new Blob([audio]), fileName)),
    ),
    button(say("sending.remove"), () => discard(entry)),
  );
}

/** @param {Api.Retake} retake */
function retakeAdvice({ channel, advice }) {
  const task = PHONE_TASKS.find((name) => name === channel);
  return h("p", task && [h("strong", PARTS[task].name), ": "], advice.join(" "));
}

/** @param {Phone.Entry[]} all */
function waiting(all) {
  if (!all.some((entry) => entry.delayed)) return notice("info", h("h2", say("sending.under_way")));
  return notice(
    "warning",
    h("h2", all.length > 1 ? say("sending.several_waiting", { count: all.length }) : say("sending.waiting")),
    h("p", say("sending.safe")),
    h("p", say("sending.by_itself")),
  );
}

/** @param {Phone.Entry} entry */
function delivered(entry) {
  if (entry.state === "sent") return notice("info", h("h2", say("sending.checking")));
  if (needsRetake(entry)) {
    return notice(
      "warning",
      h("h2", say("sending.retake")),
      entry.retakes?.map(retakeAdvice) ?? entry.advice?.map((advice) => h("p", advice)),
    );
  }
  const recordedAt = entry.when && "settled" in entry.when ? entry.when.settled : entry.recordedAt;
  return (
    Date.now() - (entry.checkedAt ?? entry.queuedAt) < THANKS_MS &&
    notice(
      "good",
      h("h2", entry.refused?.length ? say("sending.the_rest") : say("sending.thanks")),
      h(
        "p.hint",
        recordedAt ? say("sending.recorded_at", { moment: momentOf(recordedAt) }) : say("sending.undated"),
      ),
      h("p", say("sending.no_result")),
    )
  );
}

/**
 * Whoever holds the phone now is told that these exist, and nothing of what is in them.
 * @param {Phone.Entry} entry
 */
function fromEarlierPairing(entry) {
  if (["held", "waiting"].includes(entry.state)) return notice("info", say("sending.earlier_waiting"));
  const remove = button(say("sending.remove"), () => discard(entry));
  return entry.state === "refused" && notice("warning", h("p", say("sending.earlier_refused")), remove);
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
