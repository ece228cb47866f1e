// Shows an alert, and opens the page when it is tapped. The gateway serves this with offline-worker.js, as one.

const alerting = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

alerting.addEventListener("push", (event) => {
  const { title, tag, lang } = event.data?.json() ?? { title: "voxscreen" };
  // A push may come twice, and its tag then makes it one. A new one must still be heard.
  const options = { tag, lang, renotify: Boolean(tag), icon: "/static/record/alerts/icon-192.png" };
  event.waitUntil(alerting.registration.showNotification(title, options));
});

async function openPage() {
  // Only the patient's page is in this worker's scope. Focusing it leaves a sitting as it is.
  const [open] = await alerting.clients.matchAll({ type: "window" });
  await (open ? open.focus() : alerting.clients.openWindow("/record"));
}

alerting.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(openPage());
});
