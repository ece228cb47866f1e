// The patient's words, from the file in voxscreen/languages that the browser asks for. They come with the page.

import { LANGUAGE, LOCALE, SHARED_IN_ENGLISH, WORDS } from "../rules.js";

/** @typedef {keyof typeof WORDS} Key */

/**
 * @template Text
 * @typedef {Text extends `${string}{${infer Name}}${infer Rest}` ? Name | Named<Rest> : never} Named
 */

/**
 * Every parameter that the text names, or nothing if it names none.
 * @template {Key} K
 * @template Value
 * @typedef {[Named<typeof WORDS[K]>] extends [never] ? [] : [Record<Named<typeof WORDS[K]>, Value | number>]} Given
 */

const numbers = new Intl.NumberFormat(LOCALE);

/** @param {number} value */
export const numberOf = (value) => numbers.format(value);

/**
 * For a text with an element in it, such as a person's name.
 * @template {Key} K
 * @param {K} key
 * @param {Given<K, Ui.Child>} given
 * @returns {Ui.Child[]}
 */
export function sayAround(key, ...given) {
  // The dashboard is in English, but for a sitting, which a patient reads.
  /** @type {Partial<Record<Key, string>>} */
  const own = document.documentElement?.lang === LANGUAGE ? {} : SHARED_IN_ENGLISH;
  const parameters = /** @type {Record<string, Ui.Child | number>} */ (given[0]);
  return (own[key] ?? WORDS[key]).split(/{(\w+)}/).map((piece, index) => {
    const value = index % 2 ? parameters[piece] : piece;
    return typeof value === "number" ? numberOf(value) : value;
  });
}

/**
 * say("sitting.step", { number: 1, count: 2 }). The type check refuses an unknown key or a missing parameter.
 * @template {Key} K
 * @param {K} key
 * @param {Given<K, string>} given
 */
export const say = (key, ...given) => sayAround(key, ...given).join("");
