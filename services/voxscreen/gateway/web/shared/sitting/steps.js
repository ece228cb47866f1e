// Leads through a sitting, part by part. The page that shows it says where the recordings go.

import { button, fill, focusHeading, h, messageOf, notice, saveFile } from "../dom.js";
import { checkSize } from "../files.js";
import { form } from "../forms.js";
import { capture, LoudRoom } from "./microphone.js";
import { PARTS } from "./parts.js";
import { sentences, stage } from "./stage.js";

const OR_A_FILE = "You can also record with your phone’s voice recorder and send the file below.";

/**
 * @param {Sitting.Task} task
 * @param {Sitting.Host} host
 * @param {boolean} first
 */
function guidance(task, { device, retakes }, first) {
  const { steps, hint } = PARTS[task];
  const preparation = [
    `Sit in a quiet room, with the ${device} a hand’s width from your mouth.`,
    "Press Start, and stay quiet until the beep.",
  ];
  return [
    retakes.map(({ channel, advice }) => channel === task && notice("warning", advice.join(" "))),
    h(
      "div.card",
      h(
        "ol",
        [...(first ? preparation : []), ...steps].map((step) => h("li", step)),
      ),
      h("p.hint", hint),
      task === "speech" && h("details", h("summary", "See the sentences first"), sentences()),
    ),
  ];
}

/** @param {Sitting.Host} host */
export function sittingSteps(host) {
  const { tasks, signal } = host;
  const view = h("div.stack.sitting");
  const [recorded, skipped] = [new Set(host.recorded), new Set()];
  const leave = () => button(...host.leave, "quiet");
  let [roomHeard, inLoudRoom] = [false, false];

  /** @param {...Ui.Child} content */
  function show(...content) {
    focusHeading(fill(view, content));
    window.scrollTo(0, 0);
  }

  /** @param {Sitting.Task} [kept] */
  async function next(kept) {
    const task = tasks.find((each) => !recorded.has(each) && !skipped.has(each));
    const unsent = await host.unsent();
    if (task) {
      const again = kept && unsent.includes(kept) && button("Redo it", () => introduce(kept), "quiet");
      return introduce(task, kept && h("p.kept", h("span", `${PARTS[kept].name}: recorded.`), again));
    }
    // One part needs no list, and parts that have left can no longer be changed.
    const plain = kept && (tasks.length === 1 || (unsent.length === 0 && skipped.size === 0));
    const sending = review(unsent);
    if (plain) sending?.requestSubmit();
  }

  /** @param {Sitting.Task[]} unsent */
  function review(unsent) {
    /** @param {Sitting.Task} task */
    function row(task) {
      const [label, standing] = recorded.has(task) ? ["Redo", "recorded"] : ["Record", "skipped"];
      const open = unsent.includes(task) || !recorded.has(task);
      const change = button(label, () => introduce(task));
      change.setAttribute("aria-label", `${label}: ${PARTS[task].name}`);
      return h("p.kept", h("span", h("strong", PARTS[task].name), `: ${standing}`), open && change);
    }

    /** @type {(values: unknown, element: HTMLFormElement) => Promise<void>} */
    async function submit(_, element) {
      const others = [...element.querySelectorAll("button[type=button]")];
      for (const other of others) other.toggleAttribute("disabled", true);
      heading.textContent = "Sending…";
      try {
        await host.send();
      } finally {
        for (const other of others) other.toggleAttribute("disabled", false);
        heading.textContent = "Ready to send";
      }
    }

    const list = h("div.card", tasks.map(row));
    const heading = h("h1", recorded.size ? "Ready to send" : "Nothing was recorded");
    const sending =
      recorded.size > 0 ? form({ fields: list, action: "Send", submit, beside: leave() }) : null;
    show(heading, sending ?? [list, host.otherwise(), h("div.actions", leave())]);
    return sending;
  }

  /**
   * @param {Sitting.Task} task
   * @param {Ui.Child} [news]
   */
  function introduce(task, news) {
    /** @type {HTMLInputElement} */
    const picker = h("input", { type: "file", hidden: true, onchange: () => takeFile(task, picker) });
    const failure = h("div", { role: "alert" });
    const skip = () => {
      skipped.add(task);
      return next();
    };
    show(
      news,
      tasks.length > 1 && h("p.step", `Part ${tasks.indexOf(task) + 1} of ${tasks.length}`),
      h("h1", PARTS[task].title),
      guidance(task, host, !roomHeard),
      failure,
      h(
        "div.actions",
        button("Start recording", () => record(task), "primary"),
        host.takesFiles && button("Send a file instead", () => picker.click()),
        recorded.has(task)
          ? button("Keep the earlier recording", () => next())
          : tasks.length > 1 && button("Skip this part", skip),
        leave(),
      ),
      picker,
    );
    return failure;
  }

  /**
   * @param {Sitting.Task} task
   * @param {string} title
   * @param {...Ui.Child} content
   */
  function explain(task, title, ...content) {
    focusHeading(fill(introduce(task), notice("warning", h("h2", title), content, host.otherwise())), "h2");
  }

  /**
   * @param {Sitting.Task} task
   * @param {File} file
   * @returns {Promise<unknown>}
   */
  async function keep(task, file) {
    try {
      if (!(await host.keep(task, file))) return introduce(task);
    } catch {
      return explain(
        task,
        "This part was not kept",
        h("p", "The recording could not be stored. Free some space and try again."),
        button("Try again", () => keep(task, file)),
        button("Save the recording as a file", () => saveFile(file, file.name)),
      );
    }
    recorded.add(task);
    skipped.delete(task);
    return next(task);
  }

  /** @param {Sitting.Task} task */
  async function record(task) {
    const [ending, cancelling] = [new AbortController(), new AbortController()];
    function cancel() {
      cancelling.abort();
      introduce(task);
    }
    const { element, show: onProgress } = stage(task, { end: () => ending.abort(), cancel });
    // The vowel has no pauses of its own in which the server could hear the room.
    const plan = { withRoom: task === "voice" || !roomHeard, inLoudRoom, lengthS: PARTS[task].lengthS };
    signal.addEventListener("abort", () => cancelling.abort());
    show(element);
    try {
      const file = await capture(plan, { signal: cancelling.signal, ended: ending.signal, onProgress });
      roomHeard = true;
      await keep(task, file);
    } catch (error) {
      if (cancelling.signal.aborted) return;
      if (error instanceof LoudRoom) return warnOfNoise(task);
      explain(
        task,
        "This part was not recorded",
        h("p", messageOf(error)),
        host.takesFiles && h("p", OR_A_FILE),
      );
    }
  }

  /**
   * A sensitive microphone makes a quiet room seem loud, so the server has the last word.
   * @param {Sitting.Task} task
   */
  function warnOfNoise(task) {
    function anyway() {
      inLoudRoom = true;
      return record(task);
    }
    explain(
      task,
      "The room is loud",
      h("p", "Turn off fans and the television, or move to a quieter room. Stay quiet until the beep."),
      button("Record here anyway", anyway),
    );
  }

  /**
   * @param {Sitting.Task} task
   * @param {HTMLInputElement} picker
   */
  async function takeFile(task, picker) {
    const file = picker.files?.[0];
    if (!file) return;
    try {
      checkSize(file);
    } catch (error) {
      return explain(task, "This file cannot be sent", h("p", messageOf(error)));
    }
    await keep(task, file);
  }

  const first = tasks.find((task) => !recorded.has(task));
  if (first) introduce(first);
  else review([...recorded]);
  return view;
}
