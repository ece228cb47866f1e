// This phone's subscription to Web Push. Alerts are on only once both the browser and the server have it.

import { callsAs } from "../pairing.js";

/** @param {ArrayBuffer | null} bytes */
const base64url = (bytes) =>
  btoa(String.fromCharCode(...new Uint8Array(bytes ?? new ArrayBuffer(0))))
    .replace(/[+/]/g, (sign) => (sign === "+" ? "-" : "_"))
    .replaceAll("=", "");

export const canAlert = () =>
  "serviceWorker" in navigator && "PushManager" in window && "Notification" in window;

/** @param {Phone.Pairing} pairing */
export async function subscriptionOf(pairing) {
  const call = callsAs(pairing);
  // Both are at hand before the tap, since Safari asks for permission only during one.
  const { pushManager } = await navigator.serviceWorker.ready;
  const key = (await call("GET", "/v1/me/push")).body.public_key;
  // A hotspot's sign-in page can answer 200 too.
  if (!key) throw new TypeError();

  /** @param {PushSubscription} subscription */
  async function tellServer(subscription) {
    const { p256dh, auth } = subscription.toJSON().keys ?? {};
    const time_zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
    const json = { endpoint: subscription.endpoint, keys: { p256dh, auth }, time_zone };
    if ((await call("PUT", "/v1/me/push", { json })).status !== 204) throw new TypeError();
  }

  return {
    /** Resolves to whether alerts are on. The address, the language and the time zone may all have changed. */
    async renew() {
      const subscription = await pushManager.getSubscription();
      if (!subscription) return false;
      const ours = base64url(subscription.options.applicationServerKey) === key;
      await (ours ? tellServer(subscription) : subscription.unsubscribe());
      return ours;
    },

    async turnOn() {
      await tellServer(await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: key }));
    },

    async turnOff() {
      await call("DELETE", "/v1/me/push");
      await (await pushManager.getSubscription())?.unsubscribe();
    },
  };
}
