// The views for someone who is not logged in.

import { button, fill, focusHeading, h, messageOf, named } from "../../shared/dom.js";
import { form, input } from "../../shared/forms.js";
import { hasCode, request } from "../../shared/http.js";
import { api, endLogin, logIn } from "../session.js";
import { codePrompt } from "./code-prompt.js";
import { chosenPassword, newPassword, passwordChange, presentPassword } from "./passwords.js";
import { signOn } from "./sign-on.js";

/**
 * @param {Dashboard.Redraw} redraw
 * @param {string} look
 */
function passwordForm(redraw, look) {
  const prompt = codePrompt();

  /** @param {Record<string, string>} values */
  async function submit(values) {
    try {
      await logIn(values);
    } catch (problem) {
      if (!hasCode(problem, "otp_required")) throw problem;
      return prompt.show();
    }
    await redraw();
    prompt.passed();
  }

  const email = input("Email", "username", {
    inputmode: "email",
    autocomplete: "username",
    autocapitalize: "none",
  });
  return [
    form({ fields: [email, presentPassword("Password"), prompt.element], action: "Log in", look, submit }),
    h("p.hint", "Forgotten your password? Ask an admin for a reset link."),
  ];
}

/**
 * It shows in place of whatever the address names, which opens once the user is in.
 * @param {Dashboard.Redraw} redraw
 */
export async function loginView(redraw) {
  const { password, sign_on: provider } = (await request("GET", "/v1/auth/methods")).body;
  return h(
    "div.card.narrow",
    h("h1", "Log in"),
    provider && form({ fields: [], action: `Sign on with ${provider}`, submit: () => signOn() }),
    provider && password && h("p.hint", "Or, if you have a password here:"),
    password && passwordForm(redraw, provider ? "" : "primary"),
    h("p.hint", "Patients record on ", h("a", { href: "/record" }, "their own page"), "."),
  );
}

/**
 * @param {Dashboard.Redraw} redraw
 * @param {string} token
 */
export async function resetView(redraw, token) {
  /** @param {Record<string, string>} values */
  async function submit(values) {
    await request("POST", "/v1/auth/password-reset", { json: { token, password: chosenPassword(values) } });
    // On a shared computer, somebody else may still be logged in.
    await endLogin();
    history.replaceState(null, "", "/");
    focusHeading(fill(view, h("h1", "Your password is set"), button("Go on to log in", redraw, "primary")));
  }

  const view = h("div.card.narrow");
  try {
    const { email } = (await request("POST", "/v1/auth/password-reset/check", { json: { token } })).body;
    return fill(
      view,
      h("h1", "Choose a new password"),
      h("p", "For ", named(email), "."),
      form({ fields: newPassword(), action: "Set the password", submit }),
      h("p.hint", "If you use an authenticator, you will still be asked for its code."),
    );
  } catch (problem) {
    if (!hasCode(problem, "bad_reset_link", "local_login_off", "invalid")) throw problem;
    const onward = h("a", { href: "#/" }, "Go on to log in");
    return fill(view, h("h1", "This link does not work"), h("p", messageOf(problem)), onward);
  }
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
