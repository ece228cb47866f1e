// The sitting on the patient's phone, where each part is on disk as soon as it is recorded.

import { belongsTo, sittingFor } from "../../shared/sitting/identity.js";
import { sittingSteps } from "../../shared/sitting/steps.js";
import { say } from "../../shared/words.js";
import { answeredSitting, noteRecorded } from "../answers.js";
import { heldFor, hold, release } from "../sending/holding.js";
import { whenRecorded } from "./date-question.js";

/** @param {Phone.When} when */
const roughly = (when) => ("settled" in when ? when.settled : when.read.wall - when.ageMs);

/** @param {Phone.Page} page */
export function recorderView({ pairing, go, signal, round }) {
  const done = new Set(round.recorded);
  // A memo from another day is a sitting of its own, and today's answers stay with today.
  const sittings = [round.sitting, answeredSitting(pairing)];
  return sittingSteps({
    ...round,
    device: "phone",
    takesFiles: true,
    signal,
    async keep(channel, file) {
      const when = await whenRecorded(file);
      if (!when) return false;
      const at = roughly(when);
      const sitting = sittings.find((each) => each && belongsTo(each, at)) ?? sittingFor(at);
      sittings.push(sitting);
      const left = round.tasks.filter((task) => task !== channel && !done.has(task));
      await hold(pairing, { channel, file, when, sitting, left });
      noteRecorded(sitting);
      done.add(channel);
      return true;
    },
    unsent: async () => (await heldFor(pairing)).flatMap(({ parts }) => parts.map(({ channel }) => channel)),
    send: () => release(pairing).then(() => go("home")),
    leave: [say("page.back"), () => go("questions")],
  });
}
