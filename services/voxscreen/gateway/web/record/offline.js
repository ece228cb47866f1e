// Keeps a copy of the page's own files, so that it can record, and give urgent advice, with no connection.

import { WORKLET } from "../shared/sitting/microphone.js";

const WORKER = "/record-offline.js";

export async function keepOfflineCopy() {
  if (!navigator.serviceWorker) return;
  const loaded = performance.getEntriesByType("resource").map(({ name }) => new URL(name).pathname);
  const files = new Set(["/record", WORKLET, ...loaded.filter((path) => path.startsWith("/static/"))]);
  // @ts-expect-error: TypeScript's library of the browser lacks Trusted Types.
  const policy = window.trustedTypes?.createPolicy("offline", { createScriptURL: () => WORKER });
  // All or nothing, so that the copy never mixes two releases.
  await (await caches.open("record")).addAll([...files]);
  await navigator.serviceWorker.register(policy?.createScriptURL("") ?? WORKER, { scope: "/record" });
}
