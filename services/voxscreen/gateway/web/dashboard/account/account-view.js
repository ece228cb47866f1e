// A user's own settings.

import { h, named, notice } from "../../shared/dom.js";
import { choices, form } from "../../shared/forms.js";
import { card, pageHead, toast } from "../parts.js";
import { api } from "../session.js";
import { deputyCard, proposedEmailNotice } from "./consents.js";
import { newPassword, passwordChange, presentPassword } from "./passwords.js";
import { secondFactorCard } from "./second-factor.js";

/** @type {Ui.Choice[]} */
const TIMINGS = [
  ["at_once", "At once"],
  ["daily_digest", "In a daily digest"],
];

/** @param {Api.Profile} user */
const notificationsCard = (user) =>
  card(
    "Notifications",
    !user.mail_enabled &&
      notice("info", "This clinic has no mail server, so news comes only to your inbox here."),
    form({
      fields: [
        choices("Mail me healthy results", "healthy_results", TIMINGS, { value: user.healthy_results }),
        h("p.hint", "Any other result, and any warning sign, is always sent at once."),
      ],
      action: "Save",
      /** @param {Api.Preferences} preferences */
      async submit(preferences) {
        Object.assign(user, await api.patch("/v1/account", { json: preferences }));
        toast("Your notification setting is saved.");
      },
    }),
  );

const passwordCard = () =>
  card(
    "Password",
    form({
      fields: [presentPassword(), newPassword()],
      action: "Change the password",
      async submit(values, element) {
        await api.post("/v1/account/password", { json: passwordChange(values) });
        element.reset();
        toast("Your password is changed, and your other logins have ended.");
      },
    }),
  );

const signOnCard = () =>
  card("Password", h("p", "You sign on through your organisation, which is where your password is changed."));

/** @param {Dashboard.Page} page */
export async function accountView(page) {
  const { user } = page;
  const isClinician = user.role === "clinician";
  return [
    pageHead("Account", [named(user.name), ", ", named(user.email)]),
    h(
      "div.side-by-side",
      h("div.stack", isClinician && notificationsCard(user), secondFactorCard(page)),
      h("div.stack", user.signed_on ? signOnCard() : passwordCard(), isClinician && (await deputyCard(user))),
    ),
  ];
}

/**
 * What waits for the user's own hand, above the view.
 * @param {Api.Profile} user
 * @param {string} path
 * @param {Dashboard.Redraw} redraw
 */
export const accountNotices = (user, path, redraw) => [
  ["/", "/account"].includes(path) && proposedEmailNotice({ user, redraw }),
  path === "/" &&
    user.second_factor &&
    !user.recovery_codes_left &&
    notice(
      "info",
      h(
        "p",
        "If you lost your authenticator now, you could not log in. ",
        h("a", { href: "#/account" }, "Make recovery codes"),
        ".",
      ),
    ),
];
