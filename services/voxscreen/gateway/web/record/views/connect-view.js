// Pairing this phone, with the patient's consent.

import { button, h, named, notice } from "../../shared/dom.js";
import { form, input } from "../../shared/forms.js";
import { pair } from "../pairing.js";

const CONSENT = "I agree that my clinic stores my recordings and answers, and that my care team uses them.";

/**
 * @param {{pairing?: Phone.Pairing, go: Phone.Go}} page
 * @param {Phone.Connecting} [options]
 */
export function connectView({ pairing, go }, { code = "", revoked = false } = {}) {
  const replacing = pairing && !revoked;
  const codeField = input("Pairing code", "code", {
    value: code,
    autocapitalize: "characters",
    spellcheck: "false",
    maxlength: 40,
    hint: !code && "Twelve letters and digits, from your clinician’s screen.",
  });
  return [
    h("h1", "Connect to your clinic"),
    revoked && notice("warning", "This phone is no longer connected. Ask your clinic for a new code."),
    h(
      "p",
      "You record your voice, which takes about a minute. Your clinician looks at it and sends you a message here.",
    ),
    !code && h("p", "Scan your clinician’s QR code with the phone’s camera, or type the code."),
    replacing &&
      notice(
        "warning",
        h("p", "This phone is already connected", pairing.name && [" for ", named(pairing.name)], "."),
        h("p", "If you go on, new recordings and messages belong to the person with the new code."),
      ),
    form({
      fields: [
        h("div.code", codeField),
        h("label.choice", h("input", { type: "checkbox", name: "consent", required: true }), CONSENT),
      ],
      action: "Agree and connect",
      beside: replacing && button("Keep the present connection", () => go("home")),
      async submit(values) {
        await pair(values.code);
        await go("home");
      },
    }),
  ];
}
