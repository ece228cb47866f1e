// Lets the patient's page open with no connection, from the copy that offline.js keeps. The network comes first.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

worker.addEventListener("install", () => worker.skipWaiting());
worker.addEventListener("activate", (event) => event.waitUntil(worker.clients.claim()));

worker.addEventListener("fetch", (event) => {
  const { pathname } = new URL(event.request.url);
  if (pathname !== "/record" && !pathname.startsWith("/static/")) return;
  /** @param {Response} reply */
  const orCopy = async (reply) => (await caches.match(pathname)) ?? reply;
  event.respondWith(
    fetch(event.request).then(
      (reply) => (reply.status >= 500 ? orCopy(reply) : reply),
      () => orCopy(Response.error()),
    ),
  );
});
