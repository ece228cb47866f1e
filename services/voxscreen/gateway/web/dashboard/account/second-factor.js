// Enrolling, replacing and removing an authenticator (TOTP), and its recovery codes.

import { button, fill, h, saveFile } from "../../shared/dom.js";
import { ask, dialog, form } from "../../shared/forms.js";
import { badge, card, secret, showFailure, toast } from "../parts.js";
import { api } from "../session.js";
import { oneTimeCode, proofFields, proofIn } from "./passwords.js";

/**
 * @param {Api.Profile} user
 * @param {Api.Proof} proof
 * @param {Dashboard.Redraw} redraw
 */
async function makeRecoveryCodes(user, proof, redraw) {
  const { codes } = await api.post("/v1/account/second-factor/recovery-codes", { json: proof });
  const text = `Recovery codes of ${user.email} at ${location.host}. Each works once.\n\n${codes.join("\n")}\n`;
  await redraw();
  dialog("Your recovery codes", (close) => [
    h("p", "If you lose your authenticator, each of these lets you in once. Keep them apart from it."),
    h(
      "ul.codes",
      codes.map((code) => h("li", h("code", code))),
    ),
    h("p.hint", "They are shown only now. Any earlier ones no longer work."),
    h(
      "div.actions",
      button("Save as a file", () => saveFile(new Blob([text]), "voxscreen-recovery-codes.txt")),
      button("I have kept them", close, "primary"),
    ),
  ]);
}

/**
 * @param {Api.Profile} user
 * @param {Dashboard.Redraw} redraw
 * @param {Ui.Child} [beside]
 */
function enrolment(user, redraw, beside) {
  const steps = h("div.stack");

  /** @param {Record<string, string>} values */
  async function offer(values) {
    const proof = proofIn(values);
    const offered = await api.post("/v1/account/second-factor", { json: proof });

    /** @param {Api.Code} code */
    async function confirm(code) {
      await api.post("/v1/account/second-factor/confirm", { json: code });
      toast("From now on, logging in needs a code from your authenticator.");
      // The authenticator stands even if this fails, and the account page then offers the codes.
      await makeRecoveryCodes(user, proof, redraw).catch((problem) => {
        showFailure(problem);
        return redraw();
      });
    }

    fill(
      steps,
      h("p", "Scan this with an authenticator app, or type the key into it."),
      h("img.qr", { src: offered.qr, alt: "QR code for an authenticator app" }),
      secret(offered.secret.replace(/.{4}(?=.)/g, "$& ")),
      form({ fields: oneTimeCode(), action: "Confirm", submit: confirm, beside }),
    );
    steps.querySelector("input")?.focus();
  }

  return fill(steps, form({ fields: proofFields(user), action: "Show the QR code", submit: offer, beside }));
}

/**
 * @param {Api.Profile} user
 * @param {Dashboard.Redraw} redraw
 */
export const requiredEnrolmentView = (user, redraw) =>
  h(
    "div.card.narrow",
    h("h1", "Set up a second factor"),
    h("p", "This clinic requires a code from an authenticator app at every login."),
    enrolment(user, redraw),
  );

/** @param {Dashboard.Page} page */
export function secondFactorCard({ user, redraw }) {
  const left = user.recovery_codes_left;
  const enrol = () =>
    dialog("Set up an authenticator", (close) => enrolment(user, redraw, button("Cancel", close)));
  const renew = () =>
    ask("Make new recovery codes?", {
      fields: [left > 0 && h("p", "Those that you have will no longer work."), proofFields(user)],
      action: "Make them",
      submit: (values) => makeRecoveryCodes(user, proofIn(values), redraw),
    });
  const remove = () =>
    ask("Remove the second factor?", {
      fields: proofFields(user),
      action: "Remove",
      look: "destructive",
      submit: (values) =>
        api.post("/v1/account/second-factor/remove", { json: proofIn(values) }).then(redraw),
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
    user.second_factor &&
      h(
        "p.badges",
        badge(left > 2 ? "good" : "warning", `${left} left`),
        "Recovery codes, in case you lose it.",
      ),
    h(
      "div.actions",
      button(user.second_factor ? "Move to another authenticator" : "Set up an authenticator", enrol),
      user.second_factor && button("Make new recovery codes", renew),
      user.second_factor && !user.second_factor_required && button("Remove it", remove),
    ),
  );
}
