// The views for someone who is not logged in.

import { button, fill, focusHeading, h } from "../../shared/dom.js";
import { form, input } from "../../shared/forms.js";
import { hasCode, request } from "../../shared/http.js";
import { api, endLogin, logIn } from "../session.js";
import { chosenPassword, newPassword, oneTimeCode, passwordChange, presentPassword } from "./passwords.js";

/**
 * It shows in place of whatever the address names, which opens once the user is in.
 * @param {Dashboard.Redraw} redraw
 */
export function loginView(redraw) {
  const secondFactor = h("div");

  /** @param {Record<string, string>} values */
  async function submit(values) {
    try {
      await logIn(values);
    } catch (problem) {
      if (!hasCode(problem, "otp_required")) throw problem;
      return fill(secondFactor, oneTimeCode()).querySelector("input")?.focus();
    }
    await redraw();
  }

  const email = input("Email", "username", {
    inputmode: "email",
    autocomplete: "username",
    autocapitalize: "none",
  });
  return h(
    "div.card.narrow",
    h("h1", "Log in"),
    form({ fields: [email, presentPassword("Password"), secondFactor], action: "Log in", submit }),
    h("p.hint", "Forgotten your password? Ask an admin for a reset link."),
    h("p.hint", "Patients record on ", h("a", { href: "/record" }, "their own page"), "."),
  );
}

/**
 * @param {Dashboard.Redraw} redraw
 * @param {string} token
 */
export function resetView(redraw, token) {
  /** @param {Record<string, string>} values */
  async function submit(values) {
    await request("POST", "/v1/auth/password-reset", { json: { token, password: chosenPassword(values) } });
    // On a shared computer, somebody else may still be logged in.
    await endLogin();
    history.replaceState(null, "", "/");
    focusHeading(fill(view, h("h1", "Your password is set"), button("Go on to log in", redraw, "primary")));
  }

  const view = h(
    "div.card.narrow",
    h("h1", "Choose a new password"),
    form({ fields: newPassword(), action: "Set the password", submit }),
    h("p.hint", "If you use an authenticator, you will still be asked for its code."),
  );
  return view;
}

/** @param {Dashboard.Redraw} redraw */
export function ownPasswordView(redraw) {
  /** @param {Record<string, string>} values */
  async function submit(values) {
    await api.post("/v1/account/password", { json: passwordChange(values) });
    await redraw();
  }

  return h(
    "div.card.narrow",
    h("h1", "Choose your own password"),
    h("p", "An admin set your password, so they know it. Choose one that only you know."),
    form({ fields: [presentPassword(), newPassword()], action: "Change the password", submit }),
  );
}
