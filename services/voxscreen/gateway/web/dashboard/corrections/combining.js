// Two people's changes to one thing, put together.

/** @type {(one: unknown, other: unknown) => boolean} */
const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/**
 * What the user left as it was takes its latest value. `clashes` names what both changed, each in their own way.
 * @template {object} Values
 * @param {Values} seen
 * @param {Values} typed
 * @param {Values} latest
 */
export function combine(seen, typed, latest) {
  const names = /** @type {(keyof Values)[]} */ (Object.keys(typed));
  const combined = { ...typed };
  for (const name of names) if (same(typed[name], seen[name])) combined[name] = latest[name];
  const clashes = names.filter(
    (name) => !same(latest[name], seen[name]) && !same(latest[name], combined[name]),
  );
  return { combined, clashes };
}
