// The login, which all tabs share, and calls made with it.
//
// A refresh token works once, and a second use ends the login. So a tab first takes the token out of the
// store, in one transaction, and any other tab waits for the new pair to appear there.

import { grant, Problem, request } from "../shared/http.js";
import { shelf } from "../shared/store.js";
import { pause } from "../shared/time.js";

const state = shelf("state");
const tabs = new BroadcastChannel("login");
const REFRESH_TIMEOUT_S = 10;
// After this, the tab that took the token must have been closed or reloaded.
const ABANDONED_MS = (REFRESH_TIMEOUT_S + 2) * 1000;
// Clinics share computers, and polling would keep a forgotten login alive all day.
const IDLE_MS = 60 * 60_000;
const LAST_ACTIVE = "last-active";

const ended = () => new Problem(401, { code: "login_ended", detail: "This login has ended. Log in again." });
const stored = (tokens) => ({ access: tokens.access_token, refresh: tokens.refresh_token });
const noteActivity = () => localStorage.setItem(LAST_ACTIVE, Date.now());
const isIdle = () => Date.now() - Number(localStorage.getItem(LAST_ACTIVE)) > IDLE_MS;

for (const kind of ["pointerdown", "keydown"]) {
  window.addEventListener(kind, () => isIdle() || noteActivity(), { capture: true });
}

/** A reload leaves nothing of the last user on the screen or in memory, and keeps the address. */
function restart({ forgetDrafts }) {
  if (forgetDrafts) sessionStorage.clear();
  location.reload();
}
tabs.onmessage = ({ data }) => restart(data);

function restartEveryTab(how = {}) {
  tabs.postMessage(how);
  restart(how);
}

export const isLoggedIn = async () => Boolean(await state.get("login"));

export async function logIn(fields) {
  const { body } = await grant({ grant_type: "password", ...fields });
  noteActivity();
  await state.put("login", stored(body));
  tabs.postMessage({});
}

async function forgetLogin() {
  await state.delete("login");
  restartEveryTab();
  throw ended();
}

async function renewed(stale) {
  for (;;) {
    const taking = (login) =>
      login?.access === stale && login.refresh ? { access: stale, at: Date.now() } : undefined;
    const login = await state.swap("login", taking);
    if (!login) throw ended();
    if (login.access !== stale) return login.access;
    if (login.refresh) return spend(login);
    if (Date.now() - login.at > ABANDONED_MS) return forgetLogin();
    await pause(0.1);
  }
}

async function spend(login) {
  const replace = (next) => state.swap("login", (now) => (now?.access === login.access ? next : undefined));
  try {
    const fields = { grant_type: "refresh_token", refresh_token: login.refresh };
    const { body } = await grant(fields, { timeoutS: REFRESH_TIMEOUT_S });
    await replace(stored(body));
    return body.access_token;
  } catch (problem) {
    if (!problem.passing) return forgetLogin();
    await replace(login);
    throw problem;
  }
}

async function authorised(method, path, options) {
  const login = await state.get("login");
  if (!login) throw ended();
  try {
    return await request(method, path, { ...options, token: login.access });
  } catch (problem) {
    if (problem.code !== "invalid_token") throw problem;
    return request(method, path, { ...options, token: await renewed(login.access) });
  }
}

export async function logOut({ forgetDrafts = false } = {}) {
  // With no connection the tokens are still forgotten here, and nobody else has them.
  await authorised("POST", "/v1/auth/logout", { timeoutS: 5 }).catch(() => {});
  await state.delete("login");
  restartEveryTab({ forgetDrafts });
}

/** Resolves to {status, headers, body}. */
export async function call(method, path, options) {
  if (!isIdle()) return authorised(method, path, options);
  await logOut();
  throw ended();
}

const withBody = (method) => async (path, json) => (await call(method, path, { json })).body;

export const api = {
  get: async (path, query) => (await call("GET", path, { query })).body,
  file: async (path, query) => (await call("GET", path, { query, blob: true, timeoutS: 3600 })).body,
  post: withBody("POST"),
  put: withBody("PUT"),
  patch: withBody("PATCH"),
  delete: withBody("DELETE"),
};

// Views that do not poll must leave the screen too.
setInterval(async () => isIdle() && (await isLoggedIn()) && logOut(), 60_000);
