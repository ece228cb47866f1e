import assert from "node:assert/strict";
import { beforeEach, test } from "node:test";
import { inNewTab, json, newBrowser, problem, requestsTo, server, unreachable } from "./browser.js";

const [PATIENTS, PASSWORD, WEBHOOK] = ["/v1/patients", "/v1/account/password", "/v1/webhooks/gone"];
let api;

/** The first request gets no reply. */
const lostThen = (path, answer) => () => (requestsTo(path).length === 1 ? unreachable() : answer());

beforeEach(async () => {
  await newBrowser();
  server.routes["/v1/auth/token"] = () => json({ access_token: "access", refresh_token: "refresh" });
  const tab = await inNewTab("dashboard/session.js");
  await tab.logIn({});
  api = tab.api;
});

test("only the repeat of an unanswered write carries its key", async () => {
  server.routes[PATIENTS] = lostThen(PATIENTS, () => json({}, 201));
  const enrol = (name) => api.post(PATIENTS, { json: { name } });
  await assert.rejects(enrol("Ann"), /may or may not have been done/);
  for (const name of ["Bea", "Ann", "Ann"]) await enrol(name);
  const keys = requestsTo(PATIENTS).map(({ headers }) => headers["Idempotency-Key"]);
  assert.deepEqual(
    keys.map((key) => keys.indexOf(key)),
    [0, 1, 0, 3],
  );
});

test("what an unanswered try removed counts as removed, once", async () => {
  server.routes[WEBHOOK] = lostThen(WEBHOOK, () => problem(404, "not_found"));
  await assert.rejects(api.delete(WEBHOOK), { status: 0 });
  await api.delete(WEBHOOK);
  await assert.rejects(api.delete(WEBHOOK), { status: 404 });
});

test("a refusal that an unanswered try may have caused says so", async () => {
  server.routes[PASSWORD] = lostThen(PASSWORD, () => problem(403, "wrong_password"));
  await assert.rejects(api.post(PASSWORD), { status: 0 });
  await assert.rejects(api.post(PASSWORD), { code: "wrong_password", message: /last try may have worked/ });
});
