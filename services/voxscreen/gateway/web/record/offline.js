// Starts the worker that keeps a copy of the page, so that it opens and records whatever the connection does.

/** @param {() => Promise<boolean>} isIdle whether a reload would cost the patient nothing */
export async function keepOfflineCopy(isIdle) {
  const workers = navigator.serviceWorker;
  if (!workers) return;
  let [fromCopy, outdated] = [Boolean(workers.controller), false];
  const renew = async () => outdated && (await isIdle()) && location.reload();
  workers.addEventListener("controllerchange", () => {
    // The first copy is of this very page. Any later one is newer.
    [outdated, fromCopy] = [fromCopy, true];
    renew();
  });
  // A phone brings an open page back for weeks without loading it, and so without looking for a newer one.
  document.addEventListener("visibilitychange", async () => {
    if (document.hidden) return;
    renew();
    (await workers.getRegistration())?.update().catch(() => {});
  });
  // The copy is in one language, so a change of language is a new worker.
  const address = `/record-offline.js?${new URLSearchParams({ languages: navigator.languages.join() })}`;
  // @ts-expect-error: TypeScript's library of the browser lacks Trusted Types.
  const policy = window.trustedTypes?.createPolicy("offline", { createScriptURL: () => address });
  const registration = await workers.register(policy?.createScriptURL("") ?? address, { scope: "/record" });
  await registration.update();
}
