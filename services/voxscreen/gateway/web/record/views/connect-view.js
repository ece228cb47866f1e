// Pairing this phone, with the patient's consent.

import { button, focusHeading, h, named, notice } from "../../shared/dom.js";
import { ask, form, input } from "../../shared/forms.js";
import { hasCode } from "../../shared/http.js";
import { say, sayAround } from "../../shared/words.js";
import { pair } from "../connecting.js";

/** @param {Phone.Pairing} pairing */
const alreadyPaired = ({ name }) =>
  notice(
    "warning",
    h("p", name ? sayAround("connect.already_for", { name: named(name) }) : say("connect.already")),
    h("p", say("connect.replacing")),
  );

/**
 * @param {{pairing?: Phone.Pairing, go: Phone.Go}} page
 * @param {Phone.Connecting} options
 */
export function connectView({ pairing, go }, { code, typed, left, unreachable }) {
  const ending = left ?? pairing?.ending;
  const replacing = pairing && !ending;
  const codeField = input(say("connect.code"), "code", {
    value: code ?? typed,
    autocapitalize: "characters",
    spellcheck: "false",
    maxlength: 40,
    hint: !code && say("connect.code_hint"),
  });

  /**
   * @param {string} given
   * @param {boolean} move
   */
  async function connect(given, move) {
    await pair(given, { move, scanned: given === code });
    await go("home");
  }

  /** @param {Record<string, string>} values */
  async function submit(values) {
    try {
      await connect(values.code, false);
    } catch (problem) {
      if (hasCode(problem, "wrong_kind")) throw new Error(say("connect.egg_code"));
      if (!hasCode(problem, "paired_elsewhere")) throw problem;
      const asking = ask(say("move.title"), {
        fields: h("p", say("move.about")),
        action: say("move.confirm"),
        submit: () => connect(values.code, true),
      });
      focusHeading(asking, "h2");
    }
  }

  const consent = h("input", { type: "checkbox", name: "consent", required: true });
  return [
    h("h1", say("connect.title")),
    ending && !code && notice("warning", say(`ending.${ending}`)),
    unreachable && notice("warning", say("connect.unreachable")),
    h("p", say("connect.about")),
    !code && h("p", say("connect.how")),
    replacing && alreadyPaired(pairing),
    form({
      fields: [
        h("div.code", codeField),
        h("label.choice.consent", consent, h("span", say("connect.consent"))),
      ],
      action: say("connect.agree"),
      beside: replacing && button(say("connect.keep"), () => go("home")),
      submit,
    }),
  ];
}
