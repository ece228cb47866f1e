// An admin's view of the accounts.

import { button, h, named } from "../../shared/dom.js";
import { ask, choices, dialog, input } from "../../shared/forms.js";
import { request } from "../../shared/http.js";
import { action, badge, pageHead, secret, table, toast } from "../parts.js";
import { api } from "../session.js";
import { deactivate, endLogins, suspend } from "./leaving.js";

const ROLES = { clinician: "Clinician", admin: "Admin" };

/**
 * @param {Api.Account} user
 * @param {Api.PasswordReset} link
 */
function passOn(user, { url }) {
  const what = user.invited ? "invitation" : "reset link";
  if (!url) return toast([`The ${what} is being mailed to `, named(user.email), "."]);
  dialog(user.invited ? "Invitation link" : "Password reset link", (close) => [
    h("p", "No mail server is set up, so pass this to ", named(user.name), " yourself. It works once."),
    secret(url),
    !user.invited && h("p.hint", "Their second factor, if they have one, stays."),
    button("Close", close),
  ]);
}

/** @param {Partial<Api.Account>} user */
const details = ({ name, email, role = "clinician" }) => [
  input("Name", "name", {
    value: name,
    maxlength: 200,
    hint: "Patients see a clinician’s name on their messages.",
  }),
  input("Email", "email", { value: email, inputmode: "email", autocapitalize: "none" }),
  choices("Role", "role", Object.entries(ROLES), { value: role, look: "across" }),
];

/**
 * @param {Api.LoginMethods} methods
 * @param {Dashboard.Redraw} redraw
 */
const invite = (methods, redraw) =>
  ask("Invite a user", {
    fields: [
      details({}),
      methods.password && h("p.hint", "They get a link through which they choose their own password."),
      methods.sign_on && h("p.hint", "To sign on, they need the address that the provider knows them by."),
    ],
    action: "Invite",
    /** @param {Api.NewUser} json */
    async submit(json) {
      const user = await api.post("/v1/users", { json });
      await redraw();
      if (user.invitation) passOn(user, user.invitation);
      else if (user.invited)
        toast(["No mail is sent. Tell ", named(user.name), ` to sign on at ${location.origin}.`]);
    },
  });

/**
 * @param {Api.Account} user
 * @param {Dashboard.Redraw} redraw
 */
function correct(user, redraw) {
  const shown = { ...user, email: user.proposed_email ?? user.email };
  ask("Correct this user", {
    fields: [
      details(shown),
      user.proposed_email &&
        h(
          "p.hint",
          "They have yet to accept this address. To withdraw it, put back ",
          named(user.email),
          ".",
        ),
      h("p.hint", "A new address or role logs them out. One who has patients must accept a new address."),
    ],
    action: "Save",
    /** @param {Record<string, string>} values */
    async submit(values) {
      // Only what was changed: a stored address may be one that is refused today, and a colleague may be editing too.
      const json = Object.fromEntries(
        Object.entries(values).filter(([name, value]) => value !== Reflect.get(shown, name)),
      );
      const saved = await api.patch("/v1/users/{user_id}", { path: { user_id: user.id }, json });
      await redraw();
      if (json.email && saved.proposed_email)
        toast([named(saved.name), " is asked to accept the new address."], "info");
      else if (saved.invited && saved.email !== user.email)
        toast("Any invitation to the old address has ended.", "info");
      else toast("The account is corrected.");
    },
  });
}

/** @param {Api.Account} user */
const sendLink = async (user) =>
  passOn(user, await api.post("/v1/users/{user_id}/password-reset", { path: { user_id: user.id } }));

/** @param {Api.Account} user */
function stateOf(user) {
  if (!user.active && user.has_patients)
    return [badge("danger", "Suspended"), h("p.hint", "Their patients may have nobody else.")];
  if (!user.active) return badge("plain", "Deactivated");
  if (user.invited) return badge("info", "Invited");
  if (user.must_change_password) return badge("warning", "Must change password");
  return [badge("good", "Active"), user.signs_on && h("p.hint", "Signs on")];
}

/** @param {Dashboard.Page} page */
export async function usersView({ user: admin, redraw }) {
  const [{ items }, { body: methods }] = await Promise.all([
    api.get("/v1/users"),
    request("GET", "/v1/auth/methods"),
  ]);

  /** @param {Api.Account} user */
  function controls(user) {
    const activate = () =>
      api.post("/v1/users/{user_id}/activate", { path: { user_id: user.id } }).then(redraw);
    const { active, invited, has_patients: hasPatients } = user;
    const hasPassword = methods.password && !(user.signs_on && methods.sign_on);
    const deputy = items.find(({ id }) => id === user.deputy_id);
    return [
      active &&
        hasPassword &&
        action(invited ? "Invite again" : "Reset password", () => sendLink(user), "quiet"),
      active && !invited && action("End logins", () => endLogins(user), "quiet"),
      active && hasPatients && button("Suspend", () => suspend(user, redraw), "quiet"),
      !active && action("Activate", activate, "quiet"),
      (active || hasPatients) && action("Deactivate", () => deactivate(user, deputy, redraw), "quiet"),
    ];
  }

  /** @param {Api.Account} user */
  const row = (user) => [
    [
      h("strong", named(user.name)),
      h("p.hint", named(user.email)),
      user.proposed_email && h("p.hint", "Yet to accept ", named(user.proposed_email)),
    ],
    ROLES[user.role],
    user.second_factor ? "On" : "Off",
    stateOf(user),
    h(
      "div.actions",
      button("Correct", () => correct(user, redraw), "quiet"),
      user.id !== admin.id && controls(user),
    ),
  ];
  return [
    pageHead(
      "Users",
      "Admins manage accounts, and see no clinical data.",
      button("Invite a user", () => invite(methods, redraw), "primary"),
    ),
    h("div.card", table(["User", "Role", "Second factor", "State", ""], items.map(row))),
  ];
}
