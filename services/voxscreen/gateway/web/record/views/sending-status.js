// What has become of the patient's recordings. Never a score: that is for a clinician to review first.

import { PHONE_TASKS } from "../../rules.js";
import { button, h, named, notice, saveFile } from "../../shared/dom.js";
import { PARTS } from "../../shared/sitting/parts.js";
import { momentOf } from "../../shared/time.js";
import { say } from "../../shared/words.js";
import { hasYes } from "../answers.js";
import { isOwn } from "../pairing.js";
import { release } from "../sending/holding.js";
import { changes, discard, isStranded } from "../sending/outbox.js";
import { unsentReports } from "../sending/reports.js";
import { outbox } from "../shelves.js";

const THANKS_MS = 24 * 3600 * 1000;

changes.addEventListener("progress", (event) => {
  const bar = document.querySelector("progress");
  if (bar) [bar.hidden, bar.value] = [false, /** @type {CustomEvent<number>} */ (event).detail];
});

/** @param {Phone.Entry} [entry] */
export const needsRetake = (entry) => entry?.state === "refused" || Boolean(entry?.advice?.length);

/** @param {Phone.Part} part */
const save = ({ audio, fileName }) =>
  button(say("sending.save"), () => saveFile(new Blob([audio]), fileName));

/** @param {Phone.Entry[]} all */
function inMemory(all) {
  const parts = all.filter(({ key }) => outbox.isInMemory(key)).flatMap((entry) => entry.parts);
  return parts.length > 0 && [h("p", h("strong", say("sending.in_memory"))), parts.map(save)];
}

/** @param {Phone.Entry} entry */
const held = (entry) =>
  notice(
    "warning",
    h("h2", say("sending.held")),
    h(
      "ul",
      entry.parts.map(({ channel }) => h("li", PARTS[channel].name)),
    ),
    inMemory([entry]),
    button(say("sending.send_now"), () => release(entry.pairing)),
  );

/** @param {Phone.Entry[]} all */
const refused = (all) =>
  notice(
    "danger",
    h("h2", say(all.length > 1 ? "sending.several_refused" : "sending.refused")),
    all.map((entry) =>
      h(
        "div.unsent",
        entry.parts.map((part) => [
          h(
            "p",
            h("strong", PARTS[part.channel].name),
            h("br"),
            named(part.fileName),
            `, ${momentOf(entry.queuedAt)}`,
          ),
          part === entry.parts.at(-1) && h("p", isStranded(entry) ? say("sending.revoked") : entry.reason),
          save(part),
        ]),
        hasYes(entry.answers ?? {}) && h("p", say("sending.answers_refused")),
        button(say("sending.remove"), () => discard(entry)),
      ),
    ),
  );

/** @param {Api.Retake} retake */
function retakeAdvice({ channel, advice }) {
  const task = PHONE_TASKS.find((name) => name === channel);
  return h("p", task && [h("strong", PARTS[task].name), ": "], advice.join(" "));
}

/** @param {Phone.Entry[]} all */
function waiting(all) {
  const bar = h("progress", { hidden: true, "aria-label": say("sending.under_way") });
  if (!all.some((entry) => entry.delayed)) {
    return notice("info", h("h2", say("sending.under_way")), bar, h("p", say("sending.keep_open")));
  }
  return notice(
    "warning",
    h("h2", all.length > 1 ? say("sending.several_waiting", { count: all.length }) : say("sending.waiting")),
    bar,
    inMemory(all) || h("p", say("sending.safe")),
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

const showMessage = () =>
  (document.querySelector("article.new") ?? document.querySelector("article.asks"))?.scrollIntoView();

/**
 * In place of the page's own thanks or request, which the clinician may have overruled.
 * @param {Phone.Word} word
 * @param {Phone.Entry} [latest]
 */
function fromClinician({ replies, retake, news }, latest) {
  const unanswered =
    replies.length > 0 && !replies.some((reply) => reply.assessment_id === latest?.assessmentId);
  return [
    (retake || news) &&
      notice(
        retake ? "warning" : "info",
        h("h2", say(retake ? "sending.asked_again" : "sending.news")),
        button(say("sending.read"), showMessage),
      ),
    unanswered && !retake && needsRetake(latest) && notice("info", say("sending.unusable")),
  ];
}

/**
 * Whoever holds the phone now is told that these exist, and nothing of what is in them.
 * @param {Phone.Entry[]} all
 */
function fromEarlierPairings(all) {
  const failed = all.filter((entry) => entry.state === "refused");
  const remove = button(say("sending.remove"), () => Promise.all(failed.map(discard)));
  return [
    all.some(({ state }) => state === "held" || state === "waiting") &&
      notice("info", say("sending.earlier_waiting")),
    failed.length > 0 && notice("warning", h("p", say("sending.earlier_refused")), remove),
  ];
}

/**
 * @param {Phone.Pairing | undefined} pairing
 * @param {Phone.Entry[]} entries
 * @param {Phone.Word} [word]
 */
export function sendingStatus(pairing, entries, word) {
  const own = entries.filter((entry) => isOwn(pairing, entry));
  const [unsent, failed] = ["waiting", "refused"].map((state) =>
    own.filter((entry) => entry.state === state),
  );
  const latest = own.at(-1);
  return [
    unsentReports(pairing).some((report) => report.delayed) &&
      notice("warning", say("sending.answers_waiting")),
    word && fromClinician(word, latest),
    own.filter((entry) => entry.state === "held").map(held),
    unsent.length > 0 && waiting(unsent),
    latest && ["sent", "checked"].includes(latest.state) && !word?.replies.length && delivered(latest),
    failed.length > 0 && refused(failed),
    fromEarlierPairings(entries.filter((entry) => !own.includes(entry))),
  ];
}
