// What the patient's page stores. When the phone's storage fails, the page's memory stands in for it, so that a
// recording can still be sent.

import { shelf } from "../shared/store.js";

/**
 * @template Value
 * @param {"state" | "outbox"} name
 * @param {(value: Value) => string} [keyOf] for a shelf that is read whole
 * @returns {import("../shared/store.js").Shelf<Value> & {isInMemory: (key: string) => boolean}}
 */
function backedByMemory(name, keyOf = String) {
  /** @type {import("../shared/store.js").Shelf<Value>} */
  const disk = shelf(name);
  /** @type {Map<string, Value | undefined>[]} */
  const [lastKnown, unsaved] = [new Map(), new Map()];
  /** @param {string} key */
  const recalled = (key) => (unsaved.has(key) ? unsaved : lastKnown).get(key);

  /**
   * @param {string} key
   * @param {Value} [value]
   */
  async function write(key, value) {
    // The next reader must see it at once, whatever the disk will say.
    if (unsaved.has(key)) unsaved.set(key, value);
    const before = unsaved.has(key);
    try {
      await (value === undefined ? disk.delete(key) : disk.put(key, value));
      if (unsaved.get(key) === value) unsaved.delete(key);
      lastKnown.set(key, value);
    } catch {
      if (!before) unsaved.set(key, value);
    }
  }

  return {
    put: write,
    delete: (key) => write(key),
    isInMemory: (key) => unsaved.has(key),

    async get(key) {
      lastKnown.set(key, await disk.get(key).catch(() => lastKnown.get(key)));
      return recalled(key);
    },

    async all() {
      await Promise.all([...unsaved].map(([key, value]) => write(key, value)));
      const read = await disk.all().catch(() => null);
      if (read) lastKnown.clear();
      for (const value of read ?? []) lastKnown.set(keyOf(value), value);
      return [...new Map([...lastKnown, ...unsaved]).values()].filter((value) => value !== undefined);
    },

    async swap(key, change) {
      const swapped =
        !unsaved.has(key) &&
        (await disk.swap(key, change).then(
          (old) => ({ old }),
          () => null,
        ));
      const old = swapped ? swapped.old : recalled(key);
      const changed = change(old);
      if (swapped) lastKnown.set(key, changed ?? old);
      else if (changed !== undefined) {
        unsaved.set(key, changed);
        await write(key, changed);
      }
      return old;
    },
  };
}

export const outbox = backedByMemory("outbox", (/** @type {Phone.Entry} */ entry) => entry.key);

const state = backedByMemory("state");

/**
 * One value on the shelf of odds and ends.
 * @template Value
 * @param {string} key
 */
export const slot = (key) => ({
  get: () => /** @type {Promise<Value | undefined>} */ (state.get(key)),
  /** @param {Value} value */
  put: (value) => state.put(key, value),
  /** @param {(old?: Value) => Value | undefined} change */
  swap: (change) => state.swap(key, (old) => change(/** @type {Value | undefined} */ (old))),
  delete: () => state.delete(key),
});
