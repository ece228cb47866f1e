import assert from "node:assert/strict";
import { beforeEach, test } from "node:test";
import {
  inNewTab,
  json,
  MINUTE,
  newBrowser,
  pass,
  problem,
  requestsTo,
  server,
  unreachable,
} from "./browser.js";

const [ACCOUNT, TOKEN, LOGOUT] = ["/v1/account", "/v1/auth/token", "/v1/auth/logout"];
const ENDED = { code: "login_ended" };
let shelf, tab, valid;

const issue = (number) => {
  valid = `Bearer access-${number}`;
  return json({ access_token: `access-${number}`, refresh_token: `refresh-${number}` });
};
const refreshes = () => requestsTo(TOKEN).flatMap(({ body }) => body.get("refresh_token") ?? []);

beforeEach(async () => {
  shelf = await newBrowser();
  server.routes = {
    [TOKEN]: () => issue(requestsTo(TOKEN).length),
    [ACCOUNT]: ({ headers }) =>
      headers.Authorization === valid ? json({ id: "u1" }) : problem(401, "invalid_token"),
    [LOGOUT]: () => new Response(null, { status: 204 }),
  };
  tab = await inNewTab("dashboard/session.js");
  await tab.logIn({ username: "someone", password: "theirs" });
});

test("an id stays within its place in the route, and empty filters are left out", async () => {
  server.routes["/v1/models/..%2Fusers%3F"] = ({ address }) => json(address);
  const options = {
    path: { version: "../users?" },
    query: { q: "a&b", reviewed: false, status: null, cursor: "" },
  };
  assert.equal(
    await tab.api.get("/v1/models/{version}", options),
    "/v1/models/..%2Fusers%3F?q=a%26b&reviewed=false",
  );
});

test("calls in two tabs spend the refresh token once", async () => {
  const other = await inNewTab("dashboard/session.js");
  valid = null;
  const calls = Promise.all([tab, other, tab, other].map(({ api }) => api.get(ACCOUNT)));
  await pass(100);
  assert.deepEqual(await calls, Array(4).fill({ id: "u1" }));
  assert.deepEqual(refreshes(), ["refresh-1"]);
});

test("a refresh that cannot reach the server keeps the login", async () => {
  const answer = server.routes[TOKEN];
  [valid, server.routes[TOKEN]] = [null, unreachable];
  await assert.rejects(tab.api.get(ACCOUNT), { status: 0 });
  server.routes[TOKEN] = answer;
  assert.deepEqual(await tab.api.get(ACCOUNT), { id: "u1" });
  assert.equal(location.reloads, 0);
});

test("a refused refresh ends the login in every tab, and keeps the drafts", async () => {
  await inNewTab("dashboard/session.js");
  sessionStorage.setItem("draft", "Half a sent");
  [valid, server.routes[TOKEN]] = [null, () => problem(400, "login_ended")];
  await assert.rejects(tab.api.get(ACCOUNT), ENDED);
  assert.deepEqual([await tab.isLoggedIn(), location.reloads], [false, 2]);
  assert.equal(sessionStorage.getItem("draft"), "Half a sent");
});

test("a tab that was closed with the refresh token in hand does not hang the others", async () => {
  await shelf("state").put("login", { access: "expired", takenAt: Date.now() });
  const refusal = assert.rejects(tab.api.get(ACCOUNT), ENDED);
  await pass(11_000);
  assert.equal(await tab.isLoggedIn(), true);
  await pass(2000);
  await refusal;
  assert.deepEqual(refreshes(), []);
});

test("a refresh that finishes after a logout does not bring the login back", async () => {
  valid = null;
  server.routes[TOKEN] = async () => {
    await tab.logOut();
    return issue(2);
  };
  await tab.api.get(ACCOUNT);
  assert.equal(await tab.isLoggedIn(), false);
});

test("logging out with no connection still forgets the tokens and the drafts", async () => {
  server.routes[LOGOUT] = unreachable;
  sessionStorage.setItem("draft", "Half a sent");
  await tab.logOut({ forgetDrafts: true });
  assert.deepEqual([await tab.isLoggedIn(), sessionStorage.getItem("draft")], [false, null]);
});

test("a key keeps the login alive, and polling does not", async () => {
  await pass(50 * MINUTE);
  window.dispatchEvent(new Event("keydown"));
  await pass(50 * MINUTE);
  await tab.api.get(ACCOUNT);
  await pass(11 * MINUTE);
  assert.deepEqual([await tab.isLoggedIn(), requestsTo(LOGOUT).length], [false, 1]);
});

test("ending a login whose access token has expired still revokes it, and reloads only the other tabs", async () => {
  await inNewTab("dashboard/session.js");
  valid = null;
  server.routes[LOGOUT] = server.routes[ACCOUNT];
  await tab.endLogin();
  assert.equal(requestsTo(LOGOUT).at(-1).headers.Authorization, "Bearer access-2");
  assert.deepEqual([await tab.isLoggedIn(), location.reloads], [false, 1]);
});
