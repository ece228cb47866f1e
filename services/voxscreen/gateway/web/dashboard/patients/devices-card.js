// A patient's phones and EGG machines: pairing and revoking them.

import { button, fill, h, named, notice } from "../../shared/dom.js";
import { ask, choices, dialog, input } from "../../shared/forms.js";
import { dayOf, momentOf, poll } from "../../shared/time.js";
import { cardWith, secret } from "../parts.js";
import { api } from "../session.js";

const KINDS = { phone: "Phone", egg: "EGG machine" };
const ENDINGS = {
  revoked: "revoked",
  disconnected: "disconnected by the patient",
  consent_withdrawn: "consent withdrawn",
  moved: "moved to another browser",
};
const PAIRED_EVERY_S = 2;

/** @param {Api.DeviceSummary} device */
function stateOf(device) {
  if (device.revoked_at) return `${ENDINGS[device.ending ?? "revoked"]} ${dayOf(device.revoked_at)}`;
  if (device.consented_at) return `paired with consent ${dayOf(device.consented_at)}`;
  return new Date(device.pairing_expires_at) > new Date()
    ? "waiting to be paired"
    : "its code expired unused";
}

/**
 * Unless the patient has agreed again since.
 * @param {Api.DeviceSummary[]} devices
 */
function withdrawnConsent(devices) {
  const at = devices.findLast(({ ending }) => ending === "consent_withdrawn")?.revoked_at;
  if (!at || devices.some((device) => Date.parse(device.consented_at ?? "") > Date.parse(at))) return null;
  // A merge can bring together a withdrawal and a device that it did not end.
  const next = devices.some((device) => device.consented_at && !device.revoked_at)
    ? "A device is still paired: ask them, or revoke it."
    : "Their devices were disconnected, and any schedule was stopped. What was sent is kept, until you erase the patient.";
  return notice("danger", h("strong", `The patient withdrew their consent, ${momentOf(at)}. `), next);
}

/**
 * @param {Api.NewDevice["kind"]} kind
 * @param {Api.PairingOffer} offer
 */
function instructions(kind, offer) {
  const page = offer.pairing_url.split("#")[0];
  const expiry = h("p.hint", `The code works once, until ${momentOf(offer.expires_at)}.`);
  if (kind === "egg") {
    const command = h("code", "voxscreen device pair");
    return [
      h("p", "Give this code to ", command, " on the machine’s computer."),
      secret(offer.pairing_code),
      expiry,
    ];
  }
  return [
    h("p", "Ask the patient to scan this with their phone’s camera."),
    h("img.qr", { src: offer.pairing_qr, alt: "QR code of the pairing link" }),
    h("p", "Or open ", h("a", { href: offer.pairing_url, target: "_blank" }, page), " and type:"),
    secret(offer.pairing_code),
    expiry,
    ["127.0.0.1", "localhost"].includes(new URL(page).hostname) &&
      notice(
        "info",
        "This address works only on this computer. For phones, the operator sets VOXSCREEN_PUBLIC_URL.",
      ),
  ];
}

/**
 * The card, and a notice of withdrawn consent for the top of the page.
 * @param {Api.Patient} patient
 */
export async function deviceParts(patient) {
  const [path, list, consent] = [{ patient_id: patient.id }, h("div"), h("div")];

  /** @param {Api.DeviceSummary} device */
  const revoke = (device) =>
    ask("Revoke this device?", {
      fields: h(
        "p",
        named(device.name),
        " can then send nothing and read nothing. What it has sent is kept.",
      ),
      action: "Revoke",
      look: "destructive",
      submit: () => api.delete("/v1/devices/{device_id}", { path: { device_id: device.id } }).then(load),
    });

  /** @param {Api.DeviceSummary} device */
  const item = (device) =>
    h(
      "li",
      h(
        "div",
        named(device.name),
        h("p.hint", `${KINDS[device.kind]}, ${stateOf(device)}`),
        device.last_seen_at && h("p.hint", `Last seen ${momentOf(device.last_seen_at)}`),
      ),
      !device.revoked_at && button("Revoke", () => revoke(device), "quiet"),
    );

  async function load() {
    const { items } = await api.get("/v1/patients/{patient_id}/devices", { path });
    consent.hidden = !fill(consent, withdrawnConsent(items)).hasChildNodes();
    fill(
      list,
      items.length ? h("ul.rows", items.map(item)) : h("p.muted", "None yet. Pair the patient’s phone."),
    );
    return items;
  }

  /**
   * @param {Api.NewDevice["kind"]} kind
   * @param {Api.PairingOffer} offer
   */
  function showOffer(kind, offer) {
    const [content, watching] = [
      h("div.stack", { role: "status" }, instructions(kind, offer)),
      new AbortController(),
    ];
    const shown = dialog(["Pairing for ", named(patient.name)], (close) => [content, button("Close", close)]);
    shown.addEventListener("close", () => watching.abort());
    poll(PAIRED_EVERY_S, watching.signal, async () => {
      const devices = await load().catch(() => []);
      if (!devices.find(({ id }) => id === offer.id)?.consented_at) return;
      fill(content, notice("good", h("strong", "Paired, with the patient’s consent.")));
      watching.abort();
    });
  }

  const add = () =>
    ask("Pair a device", {
      fields: [
        choices("Kind", "kind", Object.entries(KINDS), { value: "phone", look: "across" }),
        input("Name for the device", "name", { required: false, maxlength: 200, hint: "Optional." }),
      ],
      action: "Show the pairing code",
      /** @param {Api.NewDevice} device */
      async submit({ kind, name }, _, closed) {
        const offer = await api.post("/v1/patients/{patient_id}/devices", {
          path,
          json: { kind, name: name.trim() || KINDS[kind] },
        });
        // The code is shown only once, so a list that fails to load must not cost it.
        await load().catch(() => {});
        if (!closed.aborted) showOffer(kind, offer);
      },
    });

  await load();
  return { card: cardWith("Devices", button("Pair a device", add), list), consent };
}
