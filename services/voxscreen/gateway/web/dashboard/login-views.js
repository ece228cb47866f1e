// The views for someone who is not logged in.

import { button, fill, focusHeading, h } from "../shared/dom.js";
import { form, input } from "../shared/forms.js";
import { request } from "../shared/http.js";
import { chosenPassword, newPassword, oneTimeCode, presentPassword } from "./passwords.js";
import { logIn } from "./session.js";

/** It shows in place of whatever the address names, which opens once the user is in. */
export function loginView({ redraw }) {
  const secondFactor = h("div");

  async function submit(values) {
    try {
      await logIn(values);
    } catch (problem) {
      if (problem.code !== "otp_required") throw problem;
      return fill(secondFactor, oneTimeCode()).querySelector("input").focus();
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

export function resetView({ redraw }, token) {
  async function submit(values) {
    await request("POST", "/v1/auth/password-reset", { json: { token, password: chosenPassword(values) } });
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
