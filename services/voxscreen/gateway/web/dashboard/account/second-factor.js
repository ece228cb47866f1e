// Enrolling, replacing and removing an authenticator (TOTP).

import { button, fill, h } from "../../shared/dom.js";
import { ask, dialog, form } from "../../shared/forms.js";
import { badge, card, secret, toast } from "../parts.js";
import { api } from "../session.js";
import { oneTimeCode, presentPassword } from "./passwords.js";

/**
 * @param {Dashboard.Redraw} onDone
 * @param {Ui.Child} [beside]
 */
function enrolment(onDone, beside) {
  const steps = h("div.stack");

  /** @param {Api.Code} code */
  async function confirm(code) {
    await api.post("/v1/account/second-factor/confirm", { json: code });
    toast("From now on, logging in needs a code from your authenticator.");
    await onDone();
  }

  /** @param {Api.Proof} proof */
  async function offer(proof) {
    const offered = await api.post("/v1/account/second-factor", { json: proof });
    fill(
      steps,
      h("p", "Scan this with an authenticator app, or type the key into it."),
      h("img.qr", { src: offered.qr, alt: "QR code for an authenticator app" }),
      secret(offered.secret.replace(/.{4}(?=.)/g, "$& ")),
      form({ fields: oneTimeCode(), action: "Confirm", submit: confirm, beside }),
    );
    steps.querySelector("input")?.focus();
  }

  return fill(steps, form({ fields: presentPassword(), action: "Show the QR code", submit: offer, beside }));
}

/** @param {Dashboard.Redraw} redraw */
export const requiredEnrolmentView = (redraw) =>
  h(
    "div.card.narrow",
    h("h1", "Set up a second factor"),
    h("p", "This clinic requires a code from an authenticator app at every login."),
    enrolment(redraw),
  );

/** @param {Dashboard.Page} page */
export function secondFactorCard({ user, redraw }) {
  const enrol = () =>
    dialog("Set up an authenticator", (close) => enrolment(redraw, button("Cancel", close)));
  const remove = () =>
    ask("Remove the second factor?", {
      fields: presentPassword(),
      action: "Remove",
      look: "destructive",
      submit: ({ password }) =>
        api.post("/v1/account/second-factor/remove", { json: { password } }).then(redraw),
    });
  return card(
    "Second factor",
    h(
      "p.badges",
      user.second_factor ? badge("good", "On") : badge("warning", "Off"),
      user.second_factor_required
        ? "This clinic requires one."
        : "A code from an authenticator app at every login.",
    ),
    h(
      "div.actions",
      button(user.second_factor ? "Move to another authenticator" : "Set up an authenticator", enrol),
      user.second_factor && !user.second_factor_required && button("Remove it", remove),
    ),
  );
}
