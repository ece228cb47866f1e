// Starts the worker that keeps a copy of the page, so that it opens and records whatever the connection does.

/** @param {() => Promise<boolean>} isIdle whether a reload would cost the patient nothing */
export async function keepOfflineCopy(isIdle) {
  const workers = navigator.serviceWorker;
  if (!workers) return;
  // This page came from a copy, and a newer one has arrived. If it is busy, the next visit gets that one.
  if (workers.controller) {
    workers.addEventListener("controllerchange", async () => (await isIdle()) && location.reload());
  }
  // The copy is in one language, so a change of language is a new worker.
  const address = `/record-offline.js?${new URLSearchParams({ languages: navigator.languages.join() })}`;
  // @ts-expect-error: TypeScript's library of the browser lacks Trusted Types.
  const policy = window.trustedTypes?.createPolicy("offline", { createScriptURL: () => address });
  const registration = await workers.register(policy?.createScriptURL("") ?? address, { scope: "/record" });
  await registration.update();
}
