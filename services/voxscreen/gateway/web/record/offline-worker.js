// Serves the patient's page from a copy, and never waits for the network, which may hang or be a sign-in page.
//
// The gateway puts `COPY` before this script. Its name changes with any file, so that the browser then installs
// a new worker, which takes over only once it has the whole new copy.

/** @type {{name: string, paths: string[], locale: string}} */
// @ts-expect-error: it is set by the line that the gateway adds.
const { name, paths, locale } = self.COPY;
const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

async function makeCopy() {
  const headers = { "Accept-Language": locale };
  await (await caches.open(name)).addAll(paths.map((path) => new Request(path, { headers })));
}

async function takeOver() {
  for (const other of await caches.keys()) if (other !== name) await caches.delete(other);
  await worker.clients.claim();
}

worker.addEventListener("install", (event) => event.waitUntil(makeCopy().then(() => worker.skipWaiting())));
worker.addEventListener("activate", (event) => event.waitUntil(takeOver()));

worker.addEventListener("fetch", (event) => {
  const { pathname } = new URL(event.request.url);
  if (!paths.includes(pathname)) return;
  async function reply() {
    const copy = await caches.match(pathname, { cacheName: name, ignoreVary: true }).catch(() => undefined);
    // A browser that is short of space may drop the copy and keep the worker.
    if (!copy && pathname === "/record") event.waitUntil(makeCopy());
    return copy ?? fetch(event.request);
  }
  event.respondWith(reply());
});
