// Dates as people read them, and work that repeats. Months are named, as 01/02 means two different days.

import { LOCALE } from "../rules.js";

/** @type {Intl.DateTimeFormatOptions} */
const DAY = { day: "numeric", month: "short", year: "numeric" };
const NOW = "pollnow";
const days = new Intl.DateTimeFormat(LOCALE, DAY);
const moments = new Intl.DateTimeFormat(LOCALE, { ...DAY, hour: "numeric", minute: "2-digit" });
const calendarDays = new Intl.DateTimeFormat(LOCALE, { ...DAY, timeZone: "UTC" });

/** @param {string | number} moment */
export const dayOf = (moment) => days.format(new Date(moment));
/** @param {string | number} moment */
export const momentOf = (moment) => moments.format(new Date(moment));
/**
 * A birth date is the same day in every time zone.
 * @param {string} isoDate
 */
export const birthDay = (isoDate) => calendarDays.format(new Date(isoDate));

/**
 * As a `datetime-local` field takes it.
 * @param {number} ms
 */
export const localTime = (ms) =>
  new Date(ms - new Date(ms).getTimezoneOffset() * 60_000).toISOString().slice(0, 16);

/** @param {number} seconds */
export const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

/**
 * Awaits `look` every so often until `signal` aborts. A hidden tab rests, and catches up when shown.
 * @param {number} everyS
 * @param {AbortSignal} signal
 * @param {() => unknown} look
 */
export function poll(everyS, signal, look) {
  let timer = 0;
  let looking = false;

  /** @param {Event} [cause] */
  async function tick(cause) {
    clearTimeout(timer);
    if (signal.aborted || (document.hidden && cause?.type !== NOW) || looking) return;
    looking = true;
    try {
      await look();
    } finally {
      looking = false;
      timer = setTimeout(tick, everyS * 1000);
    }
  }

  timer = setTimeout(tick, everyS * 1000);
  document.addEventListener("visibilitychange", tick, { signal });
  window.addEventListener("online", tick, { signal });
  window.addEventListener(NOW, tick, { signal });
}

/** Makes every poll look at once, even in a hidden tab. */
export const pollNow = () => window.dispatchEvent(new Event(NOW));
