// A sitting's parts wait on disk for the last of them, so that the clinician is told once, of one result.

import { recorderOf } from "../../shared/sitting/microphone.js";
import { newIdempotencyKey } from "../../shared/uploads.js";
import { outbox } from "../shelves.js";
import { advance, entries, flush } from "./outbox.js";

/** @param {Phone.Pairing} pairing */
export const heldFor = async ({ id }) =>
  (await entries()).filter(({ state, pairing }) => state === "held" && pairing.id === id);

/**
 * Resolves once the part is on disk, in place of any earlier try at it.
 * @param {Phone.Pairing} pairing
 * @param {{channel: Sitting.Task, file: File, when: Phone.When, sitting: Sitting.Identity,
 *   left: Sitting.Task[]}} recording
 */
export async function hold({ id, secret }, { channel, file, when, sitting, left }) {
  // The bytes, not the File: that is only a reference to something that may be moved or deleted.
  const part = { channel, audio: await file.arrayBuffer(), fileName: file.name, recorder: recorderOf(file) };
  /** @param {Phone.Entry} entry */
  const otherParts = ({ parts }) => parts.filter((other) => other.channel !== channel);
  const held = await heldFor({ id, secret });
  const own = held.find((entry) => entry.sitting?.id === sitting.id);
  const news = { state: /** @type {const} */ ("held"), heldAt: Date.now(), left };
  // Another tab, or the outbox itself, may have let it go a moment ago.
  const before =
    own &&
    (await outbox.swap(own.key, (stored) =>
      stored?.state === "held" ? { ...stored, ...news, parts: [...otherParts(stored), part] } : undefined,
    ));
  if (before?.state !== "held") {
    const key = newIdempotencyKey();
    // The order must hold when the clock has been set back.
    const queuedAt = Math.max(Date.now(), ((await entries()).at(-1)?.queuedAt ?? 0) + 1);
    await outbox.put(key, { key, pairing: { id, secret }, queuedAt, sitting, when, parts: [part], ...news });
  }
  // A file from another day is held as a sitting of its own.
  for (const entry of held.filter((other) => other !== own)) {
    if (otherParts(entry).length) await advance(entry, { parts: otherParts(entry) });
    else await outbox.delete(entry.key);
  }
  flush();
}

/**
 * Ends the sitting: what is held goes, and what was not recorded counts as skipped.
 * @param {Phone.Pairing} pairing
 */
export async function release({ id }) {
  for (const { key } of (await entries()).filter(({ pairing }) => pairing.id === id)) {
    await outbox.swap(
      key,
      (stored) =>
        stored && { ...stored, left: [], state: stored.state === "held" ? "waiting" : stored.state },
    );
  }
  flush();
}

// The patient may not come back, so a whole sitting goes while it still can.
document.addEventListener("visibilitychange", async () => {
  if (!document.hidden) return;
  const due = (await entries()).filter(({ state, left }) => state === "held" && !left?.length);
  for (const entry of due) await advance(entry, { state: "waiting" });
  if (due.length) flush();
});
