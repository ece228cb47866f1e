// Lets the patient's page open with no connection, from the copy that offline.js keeps. The network comes first.

self.addEventListener("install", () => self.skipWaiting());
self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim()));

self.addEventListener("fetch", (event) => {
  const { pathname } = new URL(event.request.url);
  if (pathname !== "/record" && !pathname.startsWith("/static/")) return;
  const orCopy = async (reply) => (await caches.match(pathname)) ?? reply;
  event.respondWith(
    fetch(event.request).then(
      (reply) => (reply.status >= 500 ? orCopy(reply) : reply),
      () => orCopy(Response.error()),
    ),
  );
});
