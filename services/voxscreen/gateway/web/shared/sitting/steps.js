// Leads through a sitting, part by part. The page that shows it says where the recordings go.

import { LANGUAGE } from "../../rules.js";
import { button, fill, focusHeading, h, messageOf, notice, saveFile } from "../dom.js";
import { checkSize } from "../files.js";
import { form } from "../forms.js";
import { say, sayAround } from "../words.js";
import { capture, LoudRoom } from "./microphone.js";
import { PARTS } from "./parts.js";
import { sentences, stage } from "./stage.js";

// An iPhone goes by the endings, and some Android recorders save sound as a video.
const SOUND_FILES = "audio/*,.m4a,.wav,.mp3,.aac,.flac,.ogg,.opus,.amr,.caf,.aif,.aiff,.3gp,.webm,.mp4";

/**
 * @param {Sitting.Task} task
 * @param {Sitting.Host} host
 * @param {boolean} first
 */
function guidance(task, { device, retakes }, first) {
  const { steps, hint } = PARTS[task];
  const preparation = [say(`sitting.sit_with_${device}`), say("sitting.press_start")];
  return [
    retakes.map(({ channel, advice }) => channel === task && notice("warning", advice.join(" "))),
    h(
      "div.card",
      h(
        "ol",
        [...(first ? preparation : []), ...steps].map((step) => h("li", step)),
      ),
      h("p.hint", hint),
      task === "speech" && h("details", h("summary", say("sitting.preview")), sentences()),
    ),
  ];
}

/** @param {Sitting.Host} host */
export function sittingSteps(host) {
  const { tasks, signal } = host;
  const view = h("div.stack.sitting", { lang: LANGUAGE, dir: say("page.direction") });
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
      const again =
        kept && unsent.includes(kept) && button(say("sitting.redo_it"), () => introduce(kept), "quiet");
      return introduce(
        task,
        kept && h("p.kept", h("span", say("sitting.kept", { part: PARTS[kept].name })), again),
      );
    }
    // One part needs no list, and parts that have left can no longer be changed.
    const plain = kept && (tasks.length === 1 || (unsent.length === 0 && skipped.size === 0));
    const sending = review(unsent);
    if (plain) sending?.dispatchEvent(new Event("submit", { cancelable: true }));
  }

  /** @param {Sitting.Task[]} unsent */
  function review(unsent) {
    /** @param {Sitting.Task} task */
    function row(task) {
      const label = say(recorded.has(task) ? "sitting.redo" : "sitting.record");
      const part = h("strong", PARTS[task].name);
      const standing = sayAround(recorded.has(task) ? "sitting.recorded" : "sitting.skipped", { part });
      const open = unsent.includes(task) || !recorded.has(task);
      const change = button(label, () => introduce(task));
      change.setAttribute("aria-label", `${label}: ${PARTS[task].name}`);
      return h("p.kept", h("span", standing), open && change);
    }

    /** @type {(values: unknown, element: HTMLFormElement) => Promise<void>} */
    async function submit(_, element) {
      const others = [...element.querySelectorAll("button[type=button]")];
      for (const other of others) other.toggleAttribute("disabled", true);
      heading.textContent = say("sitting.sending");
      try {
        await host.send();
      } finally {
        for (const other of others) other.toggleAttribute("disabled", false);
        heading.textContent = say("sitting.ready");
      }
    }

    const list = h("div.card", tasks.map(row));
    const heading = h("h1", recorded.size ? say("sitting.ready") : say("sitting.nothing"));
    const sending =
      recorded.size > 0 ? form({ fields: list, action: say("sitting.send"), submit, beside: leave() }) : null;
    show(heading, sending ?? [list, h("div.actions", leave())]);
    return sending;
  }

  /**
   * @param {Sitting.Task} task
   * @param {Ui.Child} [news]
   */
  function introduce(task, news) {
    /** @type {HTMLInputElement} */
    const picker = h("input", {
      type: "file",
      accept: SOUND_FILES,
      hidden: true,
      onchange: () => takeFile(task, picker),
    });
    const failure = h("div", { role: "alert" });
    const skip = () => {
      skipped.add(task);
      return next();
    };
    show(
      news,
      tasks.length > 1 &&
        h("p.step", say("sitting.step", { number: tasks.indexOf(task) + 1, count: tasks.length })),
      h("h1", PARTS[task].title),
      guidance(task, host, !roomHeard),
      failure,
      h(
        "div.actions",
        button(say("sitting.start"), () => record(task), "primary"),
        host.takesFiles && button(say("sitting.send_file"), () => picker.click()),
        recorded.has(task)
          ? button(say("sitting.keep_earlier"), () => next())
          : tasks.length > 1 && button(say("sitting.skip"), skip),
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
    focusHeading(fill(introduce(task), notice("warning", h("h2", title), content)), "h2");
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
        say("sitting.not_kept"),
        h("p", say("sitting.not_stored")),
        button(say("sitting.try_again"), () => keep(task, file)),
        button(say("sitting.save"), () => saveFile(file, file.name)),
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
    const { element, reveal, show: onProgress } = stage(task, { end: () => ending.abort(), cancel });
    // The vowel has no pauses of its own in which the server could hear the room.
    const plan = { withRoom: task === "voice" || !roomHeard, inLoudRoom, lengthS: PARTS[task].lengthS };
    signal.addEventListener("abort", () => cancelling.abort());
    show(element);
    reveal();
    try {
      const file = await capture(plan, { signal: cancelling.signal, ended: ending.signal, onProgress });
      roomHeard = true;
      await keep(task, file);
    } catch (error) {
      if (cancelling.signal.aborted) return;
      if (error instanceof LoudRoom) return warnOfNoise(task);
      explain(
        task,
        say("sitting.not_recorded"),
        h("p", messageOf(error)),
        host.takesFiles && h("p", say("sitting.or_a_file")),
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
      say("sitting.loud_room"),
      h("p", say("sitting.find_quiet")),
      button(say("sitting.anyway"), anyway),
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
      if (file.type.startsWith("image/")) throw new Error(say("sitting.picture"));
      checkSize(file);
    } catch (error) {
      return explain(task, say("sitting.bad_file"), h("p", messageOf(error)));
    }
    await keep(task, file);
  }

  const first = tasks.find((task) => !recorded.has(task));
  if (first) introduce(first);
  else review([...recorded]);
  return view;
}
