// Pairing this phone, with the patient's consent.

import { button, h, named, notice } from "../../shared/dom.js";
import { form, input } from "../../shared/forms.js";
import { say, sayAround } from "../../shared/words.js";
import { pair } from "../pairing.js";

/**
 * @param {{pairing?: Phone.Pairing, go: Phone.Go}} page
 * @param {Phone.Connecting} [options]
 */
export function connectView({ pairing, go }, { code = "", revoked = false } = {}) {
  const replacing = pairing && !revoked;
  const codeField = input(say("connect.code"), "code", {
    value: code,
    autocapitalize: "characters",
    spellcheck: "false",
    maxlength: 40,
    hint: !code && say("connect.code_hint"),
  });
  return [
    h("h1", say("connect.title")),
    revoked && notice("warning", say("connect.revoked")),
    h("p", say("connect.about")),
    !code && h("p", say("connect.how")),
    replacing &&
      notice(
        "warning",
        h(
          "p",
          pairing.name
            ? sayAround("connect.already_for", { name: named(pairing.name) })
            : say("connect.already"),
        ),
        h("p", say("connect.replacing")),
      ),
    form({
      fields: [
        h("div.code", codeField),
        h(
          "label.choice",
          h("input", { type: "checkbox", name: "consent", required: true }),
          say("connect.consent"),
        ),
      ],
      action: say("connect.agree"),
      beside: replacing && button(say("connect.keep"), () => go("home")),
      async submit(values) {
        await pair(values.code);
        await go("home");
      },
    }),
  ];
}
