import assert from "node:assert/strict";
import { afterEach, beforeEach, test } from "node:test";
import {
  clock,
  DAY,
  HOUR,
  inNewTab,
  json,
  MINUTE,
  newBrowser,
  pass,
  problem,
  requestsTo,
  server,
  settle,
  shared,
  unreachable,
} from "./browser.js";

const [UPLOAD, PROGRESS, TOKEN] = ["/v1/recordings", "/v1/me/assessments/a1", "/v1/auth/token"];
const ANSWERS = "/v1/me/answers";
const { ago } = await shared("record/sending/clock.js");
const { askTheTime } = await shared("record/pairing.js");
// The outbox listens to the window as it loads.
await newBrowser();
const { nextRound } = await shared("record/sending/rounds.js");
const { queueReport, sendReports, unsentReports } = await shared("record/sending/reports.js");
const { sittingFor } = await shared("shared/sitting/identity.js");
const TASKS = ["voice", "speech", "phonation"];
const accept = () => json({ assessment_id: "a1" }, 202);
let shelf, outbox, holding, pairing;

async function pair(more) {
  pairing = { id: crypto.randomUUID(), secret: "secret", ...more };
  await shelf("state").put("pairing", pairing);
}

async function hold(channel, sitting, more = {}) {
  const file = new File([more.sound ?? channel], more.name ?? "recording.flac");
  await holding.hold(pairing, { channel, file, when: ago(), sitting, left: [], ...more });
  await settle();
}

async function record(sound = "aaah", when = ago(), name = undefined) {
  await hold("voice", sittingFor(Date.now()), { sound, when, name });
  await release();
}

async function release() {
  await holding.release(pairing);
  await settle();
}

const soundOf = ({ parts: [{ audio }] }) => new TextDecoder().decode(audio);
const partsSent = () => requestsTo(UPLOAD).map(({ body }) => TASKS.filter((task) => body.has(task)).join());
const round = async () => nextRound(pairing, await outbox.entries());

const states = async () => (await outbox.entries()).map(({ state }) => state);

beforeEach(async () => {
  shelf = await newBrowser();
  [outbox, holding] = [await shared("record/sending/outbox.js"), await inNewTab("record/sending/holding.js")];
  await pair();
  server.routes = {
    [TOKEN]: ({ body }) => json({ access_token: body.get("client_id"), expires_in: 900 }),
    [UPLOAD]: accept,
    [PROGRESS]: () => json({ status: "decided", advice: ["Move closer."] }),
  };
});

// A success forgets the failures, which would lengthen the next test's pauses.
afterEach(async () => {
  server.routes = { [TOKEN]: () => problem(401, "unknown_device") };
  await pair();
  await record();
  await outbox.flush();
});

test("a recording goes with what made it, and its audio then leaves the phone", async () => {
  await record();
  const [{ body }] = requestsTo(UPLOAD);
  assert.equal(await body.get("voice").text(), "aaah");
  assert.deepEqual(JSON.parse(body.get("recorder")), { browser: "Test", microphone: "file", settings: {} });
  const [{ state, parts, advice }] = await outbox.entries();
  assert.deepEqual([state, parts, advice], ["checked", [], ["Move closer."]]);
});

const PASSING = {
  "no connection": unreachable,
  "a hotspot's sign-in page": () => new Response("<h1>Welcome</h1>"),
  "a proxy's own 403": () => new Response("Forbidden", { status: 403 }),
  "an outage": () => problem(503, "unavailable"),
  "a form cut off": () => problem(400, "malformed_form"),
  "a token refused twice": () => problem(401, "invalid_token"),
};
for (const [cause, answer] of Object.entries(PASSING)) {
  test(`after ${cause} it is kept, and another tab sends it under the same key`, async () => {
    server.routes[UPLOAD] = answer;
    await record();
    const [{ state, delayed }] = await outbox.entries();
    assert.deepEqual([state, delayed], ["waiting", true]);
    server.routes[UPLOAD] = accept;
    await (await inNewTab("record/sending/outbox.js")).flush();
    assert.deepEqual(await states(), ["checked"]);
    assert.equal(new Set(requestsTo(UPLOAD).map(({ headers }) => headers["Idempotency-Key"])).size, 1);
  });
}

test("the pauses double up to half a minute", async () => {
  server.routes[UPLOAD] = unreachable;
  await record();
  for (const [earlier, pauseS] of [1, 2, 4, 8, 16, 30, 30].entries()) {
    await pass(pauseS * 1000 - 1);
    assert.equal(requestsTo(UPLOAD).length, earlier + 1);
    await pass(1);
  }
  assert.equal(requestsTo(UPLOAD).length, 8);
});

test("Retry-After is kept to", async () => {
  server.routes[UPLOAD] = () => problem(429, "too_many_requests", { "Retry-After": "45" });
  await record();
  server.routes[UPLOAD] = accept;
  await pass(44_000);
  assert.deepEqual(await states(), ["waiting"]);
  await pass(1000);
  assert.deepEqual(await states(), ["checked"]);
});

test("a refused recording keeps its audio, is not sent again, and holds up no other", async () => {
  server.routes[UPLOAD] = () => problem(422, "unreadable_audio");
  await record("a shopping list");
  server.routes[UPLOAD] = accept;
  await pass(1000);
  await record();
  const [refused] = await outbox.entries();
  assert.deepEqual(await states(), ["refused", "checked"]);
  assert.equal(soundOf(refused), "a shopping list");
  assert.equal(requestsTo(UPLOAD).length, 2);
});

test("a chosen file that was refused is forgotten once another has arrived in its place", async () => {
  server.routes[UPLOAD] = () => problem(422, "unreadable_audio");
  await record("a shopping list", ago(), "list.m4a");
  server.routes[UPLOAD] = accept;
  await record();
  assert.deepEqual(await states(), ["checked"]);
});

test("what was unsent at revocation goes when its own patient pairs again, and for nobody else", async () => {
  const [first, granting] = [pairing, server.routes[TOKEN]];
  server.routes[TOKEN] = (request) =>
    request.body.get("client_id") === first.id ? problem(401, "unknown_device") : granting(request);
  server.routes[ANSWERS] = accept;
  const sitting = sittingFor(Date.now());
  queueReport({ pairing, answers: { neck_lump: true }, when: ago(), sitting });
  for (const task of ["voice", "speech"]) await hold(task, sitting);
  await release();
  assert.equal((await shelf("state").get("pairing")).ending, "revoked");
  const old = {
    key: "1",
    pairing,
    state: "refused",
    queuedAt: 0,
    recordedAt: clock.now,
    audio: new ArrayBuffer(1),
  };
  await shelf("outbox").put("1", { ...old, reason: "This phone is no longer connected to your clinic." });

  await pair({ phoneIds: [] });
  await Promise.all([outbox.flush(), sendReports()]);
  assert.deepEqual([await states(), partsSent(), requestsTo(ANSWERS)], [["refused", "refused"], [], []]);
  await pair({ phoneIds: [first.id] });
  await Promise.all([outbox.flush(), sendReports()]);
  assert.deepEqual(partsSent(), ["voice", "voice,speech"]);
  const senders = [...requestsTo(UPLOAD), ...requestsTo(ANSWERS)].map(({ headers }) => headers.Authorization);
  assert.deepEqual(senders, Array(3).fill(`Bearer ${pairing.id}`));
});

for (const route of [UPLOAD, ANSWERS]) {
  test(`a phone is not disconnected while ${route} may still take what it holds`, async () => {
    const [{ leave }, LEAVE] = [await shared("record/connecting.js"), "/v1/me/disconnect"];
    Object.assign(server.routes, { [ANSWERS]: accept, [LEAVE]: () => new Response(null, { status: 204 }) });
    server.routes[route] = () => problem(503, "unavailable");
    queueReport({ pairing, answers: { trouble_breathing: true }, when: ago(), sitting: { id: "s" } });
    await hold("voice", sittingFor(Date.now()));
    await assert.rejects(leave(pairing, { withdrawing: false }), /disconnect.unsent/);
    assert.equal(requestsTo(LEAVE).length, 0);
    server.routes[route] = accept;
    await leave(pairing, { withdrawing: false });
    assert.deepEqual(
      [requestsTo(LEAVE).length, unsentReports(pairing), await states()],
      [1, [], ["checked"]],
    );
  });
}

test("a slow upload is given its time, and one that stands still is begun again", async () => {
  server.routes[UPLOAD] = () => new Promise(() => {});
  await record();
  for (let minute = 1; minute < 10; minute++) {
    await pass(MINUTE);
    server.progress(minute / 10);
  }
  assert.equal(requestsTo(UPLOAD).length, 1);
  server.routes[UPLOAD] = accept;
  await pass(2 * MINUTE);
  await pass(1000);
  assert.deepEqual(await states(), ["checked"]);
});

test("answers wait for no recording, and keep their own time through an outage", async () => {
  let finish;
  server.routes[UPLOAD] = () => new Promise((resolve) => (finish = resolve));
  server.routes[ANSWERS] = unreachable;
  await record();
  const answeredAt = clock.now;
  queueReport({ pairing, answers: { trouble_breathing: true }, when: ago(), sitting: { id: "s" } });
  await settle();
  server.routes[ANSWERS] = accept;
  await pass(MINUTE);
  const [first, second] = requestsTo(ANSWERS);
  assert.equal(first.headers["Idempotency-Key"], second.headers["Idempotency-Key"]);
  assert.equal(Date.parse(JSON.parse(second.body).answered_at), answeredAt);
  assert.deepEqual([unsentReports(pairing), await states()], [[], ["waiting"]]);
  finish(accept());
});

test("a dropped connection to the storage is made anew, and memory stands in if that fails too", async (t) => {
  const lose = () => assert.fail(new DOMException("Connection lost", "UnknownError"));
  server.routes[UPLOAD] = unreachable;
  t.mock.method(IDBDatabase.prototype, "transaction", lose, { times: 1 });
  await record("first");
  assert.equal((await shelf("outbox").all()).length, 1);
  const broken = t.mock.method(IDBDatabase.prototype, "transaction", lose);
  await record("second");
  server.routes[UPLOAD] = accept;
  server.requests = [];
  await outbox.flush();
  const sounds = await Promise.all(requestsTo(UPLOAD).map(({ body }) => body.get("voice").text()));
  assert.deepEqual(sounds, ["first", "second"]);
  broken.mock.restore();
  await outbox.flush();
  assert.deepEqual(
    (await shelf("outbox").all()).map(({ state }) => state),
    ["checked"],
  );
});

test("a recording goes under the pairing that it was made under, and its result is then forgotten", async () => {
  server.routes[UPLOAD] = unreachable;
  await record();
  const first = pairing;
  await pair();
  server.routes[UPLOAD] = accept;
  await outbox.flush();
  assert.equal(requestsTo(UPLOAD).at(-1).headers.Authorization, `Bearer ${first.id}`);
  assert.deepEqual(await states(), []);
});

test("a sign-in page is not taken for the result of the sound check", async () => {
  server.routes[PROGRESS] = PASSING["a hotspot's sign-in page"];
  await record();
  assert.deepEqual(await states(), ["sent"]);
});

test("an entry removed while it is on its way does not come back", async () => {
  server.routes[UPLOAD] = async () => {
    await outbox.discard((await outbox.entries())[0]);
    return accept();
  };
  await record();
  assert.deepEqual(await states(), []);
});

const sleep = (ms) => Object.assign(clock, { now: clock.now + ms, sleptMs: clock.sleptMs + ms });
const dateSent = () => {
  const { body } = requestsTo(UPLOAD).at(-1);
  return body.has("date_uncertain") ? null : Date.parse(body.get("recorded_at"));
};

/** A reload is seen only in that earlier monotonic readings are of another run. */
async function forgetTheRun() {
  for (const entry of await outbox.entries()) {
    const { read, before } = entry.when;
    for (const reading of [read, before.at]) reading.run = `before ${reading.run}`;
    await shelf("outbox").put(entry.key, entry);
  }
}

// The clock's error at the last contact, at the recording and at sending; what came between; whether the date is known.
const CLOCKS = {
  "is right": [[0, 0, 0], "sleep and reload", true],
  "is steadily wrong": [[5 * HOUR, 5 * HOUR, 5 * HOUR], "sleep and reload", true],
  "was ahead and is corrected": [[DAY, DAY, 0], "nothing", true],
  "was behind and is corrected": [[-400 * DAY, -400 * DAY, 0], "nothing", true],
  "was reset while offline, and is corrected": [[0, -9000 * DAY, 0], "nothing", true],
  "is set back after the recording": [[0, 0, -3 * DAY], "nothing", true],
  "is corrected at some time while the page is closed": [[DAY, DAY, 0], "sleep and reload", false],
  "was reset and corrected, all unseen": [[0, -9000 * DAY, 0], "sleep and reload", false],
  "was a little behind, unseen": [[0, -3 * HOUR, 0], "sleep and reload", false],
};
for (const [story, [[before, during, after], between, known]] of Object.entries(CLOCKS)) {
  test(`a clock that ${story} gives ${known ? "the true" : "an uncertain"} date, and loses nothing`, async () => {
    const wait = between === "nothing" ? (ms) => Object.assign(clock, { now: clock.now + ms }) : sleep;
    clock.errorMs = before;
    await askTheTime(pairing);
    const online = server.routes[TOKEN];
    server.routes[TOKEN] = unreachable;
    wait(HOUR);
    clock.errorMs = during;
    const truly = clock.now;
    await record();
    wait(2 * HOUR);
    if (between !== "nothing") await forgetTheRun();
    [clock.errorMs, server.routes[TOKEN]] = [after, online];
    await outbox.flush();
    assert.deepEqual(await states(), ["checked"]);
    assert.equal(dateSent() === null, !known);
    if (known) assert.ok(Math.abs(dateSent() - truly) < 2000);
  });
}

test("an older file is not dated by a clock that turns out to be wrong", async () => {
  clock.errorMs = DAY;
  await record("aaah", ago(3 * DAY));
  assert.equal(dateSent(), null);
});

test("a recording whose date is refused goes without one", async () => {
  const refusal = { code: "invalid", detail: "recorded_at: is in the future" };
  server.routes[UPLOAD] = ({ body }) => (body.has("recorded_at") ? json(refusal, 422) : accept());
  await record("aaah", { settled: clock.now + DAY });
  await pass(1000);
  assert.deepEqual([await states(), dateSent()], [["checked"], null]);
});

test("after the clock is set back, the result that is kept is still the latest", async () => {
  await record();
  clock.errorMs = -DAY;
  server.routes[PROGRESS] = () => json({ status: "decided", advice: [] });
  await record();
  await outbox.flush();
  assert.deepEqual(
    (await outbox.entries()).map(({ advice }) => advice),
    [[]],
  );
});

for (const [state, reason] of [
  ["waiting"],
  ["refused", "recorded_at: is in the future; check the device's clock"],
]) {
  test(`what the first release left ${state} is sent`, async () => {
    const recordedAt = clock.now + (reason ? DAY : -90 * MINUTE);
    const [audio, answers] = [await new Blob(["aaah"]).arrayBuffer(), { trouble_breathing: true }];
    const entry = { key: "1-2", pairing, state, reason, queuedAt: recordedAt, recordedAt, audio, answers };
    await shelf("outbox").put(entry.key, entry);
    await outbox.flush();
    assert.deepEqual([await states(), dateSent()], [["checked"], reason ? null : recordedAt]);
    const [{ body }] = requestsTo(UPLOAD);
    assert.deepEqual(
      [await body.get("voice").text(), body.get("answers")],
      ["aaah", JSON.stringify(answers)],
    );
    assert.equal((await outbox.entries())[0].audio, null);
  });
}

test("a sitting's parts wait for each other, and a redone part replaces the first try", async () => {
  const sitting = sittingFor(Date.now());
  await hold("voice", sitting, { left: ["speech"] });
  await hold("speech", sitting);
  await hold("voice", sitting, { sound: "better" });
  assert.deepEqual(partsSent(), []);
  await release();
  const [{ body }] = requestsTo(UPLOAD);
  assert.deepEqual([partsSent(), body.get("sitting")], [["voice,speech"], sitting.id]);
  assert.equal(await body.get("voice").text(), "better");
});

test("a file from another day is a sitting of its own, and is not sent once it is replaced", async () => {
  const old = sittingFor(Date.now() - 3 * DAY);
  await hold("voice", old);
  await hold("speech", old);
  await hold("voice", sittingFor(Date.now(), old));
  await release();
  assert.deepEqual(partsSent(), ["speech", "voice"]);
  assert.equal(new Set(requestsTo(UPLOAD).map(({ body }) => body.get("sitting"))).size, 2);
});

test("an unfinished sitting goes when it has stood for ten minutes, and can still be finished", async () => {
  const sitting = sittingFor(Date.now());
  await hold("voice", sitting, { left: ["speech"] });
  assert.deepEqual(partsSent(), []);
  await pass(10 * MINUTE);
  assert.deepEqual(partsSent(), ["voice"]);
  assert.deepEqual(await round(), { sitting, tasks: ["speech"], recorded: [], retakes: [] });
});

test("parts that are too large together go apart, under one sitting", async () => {
  server.routes[UPLOAD] = ({ body }) =>
    body.has("voice") && body.has("phonation") ? problem(413, "too_large") : accept();
  const sitting = sittingFor(Date.now());
  for (const task of TASKS) await hold(task, sitting);
  await release();
  await pass(1000);
  assert.deepEqual(partsSent().slice(1), ["phonation", "voice,speech"]);
  assert.ok(requestsTo(UPLOAD).every(({ body }) => body.get("sitting") === sitting.id));
});

test("a part that is sent back is retaken alone that day, and with all the others the next", async () => {
  const retakes = [{ channel: "speech", advice: ["Move closer."] }];
  server.routes[PROGRESS] = () => json({ status: "decided", advice: ["Move closer."], retakes });
  const sitting = sittingFor(Date.now());
  await hold("speech", sitting);
  await release();
  await pass(5 * HOUR);
  assert.deepEqual(await round(), { sitting, tasks: ["speech"], recorded: [], retakes });
  await pass(2 * HOUR);
  assert.deepEqual(await round(), { tasks: ["voice", "speech"], recorded: [], retakes: [] });
});
