// The login, which all tabs share, and calls made with it.
//
// A refresh token works once, and a second use ends the login. So a tab first takes the token out of the
// store, in one transaction, and any other tab waits for the new pair to appear there.

import { grant, hasCode, Problem, request, send } from "../shared/http.js";
import { shelf } from "../shared/store.js";
import { pause } from "../shared/time.js";
import { repeatable } from "./repeats.js";

/** @type {import("../shared/store.js").Shelf<Dashboard.Login>} */
const state = shelf("state");
const tabs = new BroadcastChannel("login");
const REFRESH_TIMEOUT_S = 10;
const LOGOUT_TIMEOUT_S = 5;
// After this, the tab that took the token must have been closed or reloaded.
const ABANDONED_MS = (REFRESH_TIMEOUT_S + 2) * 1000;
// Clinics share computers, and polling would keep a forgotten login alive all day.
const IDLE_MS = 60 * 60_000;
const LAST_ACTIVE = "last-active";
const LOGGED_OUT = "logged-out";

const ended = () => new Problem(401, { code: "login_ended", detail: "This login has ended. Log in again." });
/** @param {Api.Tokens} tokens */
const stored = (tokens) => ({ access: tokens.access_token, refresh: tokens.refresh_token });
const noteActivity = () => localStorage.setItem(LAST_ACTIVE, String(Date.now()));
const isIdle = () => Math.abs(Date.now() - Number(localStorage.getItem(LAST_ACTIVE))) > IDLE_MS;

for (const kind of ["pointerdown", "keydown"]) {
  window.addEventListener(kind, () => isIdle() || noteActivity(), { capture: true });
}

/**
 * A reload leaves nothing of the last user on the screen or in memory, and keeps the address.
 * @param {{forgetDrafts?: boolean}} how
 */
function restart({ forgetDrafts }) {
  if (forgetDrafts) sessionStorage.clear();
  location.reload();
}
/** @param {MessageEvent} message */
tabs.onmessage = ({ data }) => restart(data);

export const isLoggedIn = async () => Boolean(await state.get("login"));

/** Whether the last user here chose to log out, so that the next may be somebody else. */
export const hasLoggedOut = () => Boolean(localStorage.getItem(LOGGED_OUT));

/** @param {Api.Tokens} tokens */
export async function keepLogin(tokens) {
  noteActivity();
  localStorage.removeItem(LOGGED_OUT);
  await state.put("login", stored(tokens));
  tabs.postMessage({});
}

/** @param {Record<string, string>} fields */
export const logIn = async (fields) => keepLogin((await grant({ grant_type: "password", ...fields })).body);

/** @returns {Promise<never>} */
async function forgetLogin() {
  await state.delete("login");
  tabs.postMessage({});
  restart({});
  throw ended();
}

/** @param {string} stale */
async function renewed(stale) {
  for (;;) {
    const login = await state.swap("login", (now) =>
      now?.access === stale && now.refresh ? { access: stale, takenAt: Date.now() } : undefined,
    );
    if (!login) throw ended();
    if (login.access !== stale) return login.access;
    if (login.refresh) return spend(login);
    if (Math.abs(Date.now() - (login.takenAt ?? 0)) > ABANDONED_MS) return forgetLogin();
    await pause(0.1);
  }
}

/** @param {Dashboard.Login} login */
async function spend(login) {
  /** @param {Dashboard.Login} next */
  const replace = (next) => state.swap("login", (now) => (now?.access === login.access ? next : undefined));
  try {
    const fields = { grant_type: "refresh_token", refresh_token: String(login.refresh) };
    const { body } = await grant(fields, { timeoutS: REFRESH_TIMEOUT_S });
    await replace(stored(body));
    return body.access_token;
  } catch (problem) {
    if (problem instanceof Problem && !problem.passing) return forgetLogin();
    await replace(login);
    throw problem;
  }
}

/** @type {Api.Send} */
async function authorised(method, route, options) {
  const login = await state.get("login");
  if (!login) throw ended();
  try {
    return await send(method, route, { ...options, token: login.access });
  } catch (problem) {
    if (!hasCode(problem, "invalid_token")) throw problem;
    return send(method, route, { ...options, token: await renewed(login.access) });
  }
}

/** @param {Dashboard.Login} login */
async function revoke({ access, refresh }) {
  /** @param {string} token */
  const tell = (token) => request("POST", "/v1/auth/logout", { token, timeoutS: LOGOUT_TIMEOUT_S });
  try {
    await tell(access);
  } catch (problem) {
    if (!refresh || !hasCode(problem, "invalid_token")) throw problem;
    const fields = { grant_type: "refresh_token", refresh_token: refresh };
    await tell((await grant(fields, { timeoutS: LOGOUT_TIMEOUT_S })).body.access_token);
  }
}

/** Ends this browser's login, whoever's it is, and clears every tab but this one. */
export async function endLogin(how = {}) {
  const login = await state.get("login");
  await state.delete("login");
  tabs.postMessage(how);
  // With no connection the tokens are still forgotten here, and nobody else has them.
  if (login) await revoke(login).catch(() => {});
}

export async function logOut({ forgetDrafts = false } = {}) {
  if (forgetDrafts) localStorage.setItem(LOGGED_OUT, "yes");
  await endLogin({ forgetDrafts });
  restart({ forgetDrafts });
}

export const sendAsUser = repeatable(async (method, route, options) => {
  if (!isIdle()) return authorised(method, route, options);
  await logOut();
  throw ended();
});

/**
 * @param {Api.Method} method
 * @param {Api.Options} [always]
 * @returns {(route: string, options?: Api.Options) => Promise<unknown>}
 */
const bodyOf = (method, always) => async (route, options) =>
  (await sendAsUser(method, route, { ...always, ...options })).body;

/** api.get("/v1/patients/{patient_id}", {path: {patient_id: id}}) resolves to that route's reply, typed. */
export const api = {
  get: /** @type {Api.Verb<"GET">} */ (bodyOf("GET")),
  post: /** @type {Api.Verb<"POST">} */ (bodyOf("POST")),
  put: /** @type {Api.Verb<"PUT">} */ (bodyOf("PUT")),
  patch: /** @type {Api.Verb<"PATCH">} */ (bodyOf("PATCH")),
  delete: /** @type {Api.Verb<"DELETE">} */ (bodyOf("DELETE")),
  file: /** @type {Api.Download} */ (bodyOf("GET", { blob: true, timeoutS: 3600 })),
};

// Views that do not poll must leave the screen too.
setInterval(async () => isIdle() && (await isLoggedIn()) && logOut(), 60_000);
