// The screens as steps in the browser's history, so that its Back goes to the screen before.

/** @type {Record<Phone.View, Phone.View[]>} */
const BEHIND = {
  home: [],
  connect: [],
  history: ["home"],
  questions: ["home"],
  recorder: ["home", "questions"],
};
// A browser may ignore a step back, for instance when the entries behind have been dropped.
const TRAVERSAL_MS = 500;
/** @type {((value?: unknown) => void) | undefined} */
let arrived;

/** @param {number} steps */
async function back(steps) {
  await new Promise((resolve) => {
    arrived = resolve;
    setTimeout(resolve, TRAVERSAL_MS);
    history.go(-steps);
  });
  arrived = undefined;
}

/**
 * Makes the history end at this screen.
 * @param {Phone.View} view
 * @param {string} address
 */
export async function enter(view, address) {
  const trail = [...BEHIND[view], view];
  const present = BEHIND[/** @type {Phone.View} */ (history.state?.view ?? "home")].length;
  const shared = Math.min(present, trail.length - 1);
  if (present > shared) await back(present - shared);
  history.replaceState({ view: trail[shared] }, "", address);
  for (const step of trail.slice(shared + 1)) history.pushState({ view: step }, "", address);
}

/** @param {(view?: Phone.View) => unknown} show is given no view when the address is a new one */
export function onTraversal(show) {
  window.addEventListener("popstate", ({ state }) => (arrived ? arrived() : show(state?.view)));
}
