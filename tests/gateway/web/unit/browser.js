// As much of a browser as the outbox and the login use, with a clock and a server that the test controls.

import "fake-indexeddb/auto";
import { register } from "node:module";
import { setImmediate } from "node:timers/promises";

const WEB = new URL("../../../../services/voxscreen/gateway/web/", import.meta.url);
register("./rules-hook.js", import.meta.url);

export const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];

function storage() {
  const items = {};
  const methods = {
    getItem: (key) => items[key] ?? null,
    setItem: (key, value) => Object.assign(items, { [key]: String(value) }),
    removeItem: (key) => delete items[key],
    clear: () => Object.keys(items).map(methods.removeItem),
  };
  return Object.setPrototypeOf(items, methods);
}

/** `now` is the true time. The device's clock is `errorMs` ahead of it, and its monotonic one stops in sleep. */
export const clock = { now: Date.parse("2027-03-01T09:00:00Z"), errorMs: 0, sleptMs: 0 };
const START = clock.now;
Date.now = () => clock.now + clock.errorMs;
performance.now = () => clock.now - START - clock.sleptMs;

const timers = new Map();
let timerCount = 0;
globalThis.setTimeout = (work, ms) => {
  timers.set(++timerCount, { work, dueAt: clock.now + ms });
  return timerCount;
};
globalThis.clearTimeout = (id) => timers.delete(id);
globalThis.setInterval = (work, ms) =>
  setTimeout(() => {
    setInterval(work, ms);
    work();
  }, ms);

/** Lets everything run that waits for nothing but the database and the server. */
export async function settle() {
  for (let turn = 0; turn < 200; turn++) await setImmediate();
}

export async function pass(ms) {
  await settle();
  clock.now += ms;
  for (const [id, { work, dueAt }] of [...timers]) if (dueAt <= clock.now && timers.delete(id)) work();
  await settle();
}

export const json = (body, status = 200, headers = {}) =>
  Response.json(body, { status, headers: { Date: new Date(clock.now).toUTCString(), ...headers } });
export const problem = (status, code, headers) => json({ code, detail: `Refused: ${code}` }, status, headers);
export const unreachable = () => Promise.reject(new TypeError("Failed to fetch"));

/** `routes` maps a path to what answers it. */
export const server = { routes: {}, requests: [] };
export const requestsTo = (path) => server.requests.filter((request) => request.path === path);
globalThis.fetch = async (address, { headers, body }) => {
  const request = { path: address.split("?")[0], address, headers, body };
  server.requests.push(request);
  return server.routes[request.path](request);
};

/** `server.progress(share)` tells the latest one how much of it has left. */
globalThis.XMLHttpRequest = class {
  upload = {};
  headers = {};
  open = (_, address) => Object.assign(this, { address });
  setRequestHeader = (name, value) => Object.assign(this.headers, { [name]: value });
  getAllResponseHeaders = () => [...this.reply.headers].map((header) => header.join(": ")).join("\n");
  abort = () => this.onloadend();

  async send(body) {
    server.progress = (loaded) => this.upload.onprogress({ loaded, total: 1 });
    this.reply = await fetch(this.address, { headers: this.headers, body }).catch(() => null);
    if (this.reply) [this.response, this.status] = [await this.reply.text(), this.reply.status];
    this.onloadend();
  }
};

const channels = new Set();
globalThis.BroadcastChannel = class {
  constructor() {
    channels.add(this);
  }

  postMessage(data) {
    for (const other of channels) if (other !== this) other.onmessage?.({ data });
  }
};

let tabCount = 0;
/** A module as a newly opened tab has it. Storage is shared between tabs. */
export const inNewTab = (path) => import(new URL(`${path}?tab=${++tabCount}`, WEB));
export const shared = (path) => import(new URL(path, WEB));

export async function newBrowser() {
  await settle();
  timers.clear();
  channels.clear();
  clock.errorMs = 0;
  Object.assign(server, { routes: {}, requests: [] });
  Object.assign(globalThis, {
    window: new EventTarget(),
    document: new EventTarget(),
    navigator: { userAgent: "Test" },
    localStorage: storage(),
    sessionStorage: storage(),
    location: { reloads: 0, reload: () => location.reloads++ },
  });
  const { shelf } = await shared("shared/store.js");
  for (const { key } of await shelf("outbox").all()) await shelf("outbox").delete(key);
  for (const key of ["login", "pairing"]) await shelf("state").delete(key);
  return shelf;
}
