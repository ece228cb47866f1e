// The sitting on the patient's phone, where each part is on disk as soon as it is recorded.

import { h } from "../../shared/dom.js";
import { sittingFor } from "../../shared/sitting/identity.js";
import { sittingSteps } from "../../shared/sitting/steps.js";
import { say } from "../../shared/words.js";
import { answersOf, hasWarningSign } from "../answers.js";
import { heldFor, hold, release } from "../holding.js";
import { whenRecorded } from "./date-question.js";

/** @param {Phone.When} when */
const roughly = (when) => ("settled" in when ? when.settled : when.read.wall - when.ageMs);

/** @param {Phone.Page} page */
export function recorderView({ pairing, go, signal, round }) {
  const answers = answersOf(pairing);
  const done = new Set(round.recorded);
  let { sitting } = round;
  return sittingSteps({
    ...round,
    device: "phone",
    takesFiles: true,
    signal,
    otherwise: () =>
      hasWarningSign(answers) && done.size === 0 && h("p", say("sitting.answers_need_recording")),
    async keep(channel, file) {
      const when = await whenRecorded(file);
      if (!when) return false;
      sitting = sittingFor(roughly(when), sitting);
      const left = round.tasks.filter((task) => task !== channel && !done.has(task));
      await hold(pairing, { channel, file, when, sitting, answers, left });
      done.add(channel);
      return true;
    },
    unsent: async () => (await heldFor(pairing)).flatMap(({ parts }) => parts.map(({ channel }) => channel)),
    send: () => release(pairing).then(() => go("home")),
    leave: [say("page.back"), () => go("questions")],
  });
}
