// An admin's view of the accounts.

import { button, h, named } from "../../shared/dom.js";
import { ask, choices, dialog, input } from "../../shared/forms.js";
import { action, badge, pageHead, secret, table, toast } from "../parts.js";
import { colleagueChoice } from "../patients/care-team-card.js";
import { api } from "../session.js";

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

/** @param {Dashboard.Redraw} redraw */
const invite = (redraw) =>
  ask("Invite a user", {
    fields: [
      input("Name", "name", { maxlength: 200, hint: "Patients see a clinician’s name on their messages." }),
      input("Email", "email", { inputmode: "email", autocapitalize: "none" }),
      choices("Role", "role", Object.entries(ROLES), { value: "clinician", look: "across" }),
      h("p.hint", "They get a link through which they choose their own password."),
    ],
    action: "Invite",
    /** @param {Api.NewUser} details */
    async submit(details) {
      const user = await api.post("/v1/users", { json: details });
      await redraw();
      if (user.invitation) passOn(user, user.invitation);
    },
  });

/** @param {Api.Account} user */
const sendLink = async (user) =>
  passOn(user, await api.post("/v1/users/{user_id}/password-reset", { path: { user_id: user.id } }));

/** @param {Api.Account} user */
function stateOf({ active, invited, must_change_password: mustChange }) {
  if (!active) return badge("plain", "Deactivated");
  if (invited) return badge("info", "Invited");
  return mustChange ? badge("warning", "Must change password") : badge("good", "Active");
}

/**
 * @param {Api.Account} user
 * @param {Dashboard.Redraw} redraw
 */
async function deactivate(user, redraw) {
  const handover =
    user.role === "clinician" &&
    (await colleagueChoice("Hand their patients over to", "handover_to", [user.id], {
      hint: "Needed if any patient has no other clinician. Only those are handed over, and the audit trail records it.",
    }));
  ask("Deactivate this user?", {
    fields: [h("p", named(user.name), " is logged out at once, and leaves every care team."), handover],
    action: "Deactivate",
    look: "destructive",
    submit: ({ handover_to: successor }) =>
      api
        .post("/v1/users/{user_id}/deactivate", {
          path: { user_id: user.id },
          json: { handover_to: successor || null },
        })
        .then(redraw),
  });
}

/** @param {Dashboard.Page} page */
export async function usersView({ user: admin, redraw }) {
  /** @param {Api.Account} user */
  const controls = (user) =>
    user.active
      ? [
          action(user.invited ? "Invite again" : "Reset password", () => sendLink(user), "quiet"),
          action("Deactivate", () => deactivate(user, redraw), "quiet"),
        ]
      : action(
          "Activate",
          () => api.post("/v1/users/{user_id}/activate", { path: { user_id: user.id } }).then(redraw),
          "quiet",
        );
  /** @param {Api.Account} user */
  const row = (user) => [
    [h("strong", named(user.name)), h("p.hint", named(user.email))],
    ROLES[user.role],
    user.second_factor ? "On" : "Off",
    stateOf(user),
    user.id !== admin.id && h("div.actions", controls(user)),
  ];
  const { items } = await api.get("/v1/users");
  return [
    pageHead(
      "Users",
      "Admins manage accounts, and see no clinical data.",
      button("Invite a user", () => invite(redraw), "primary"),
    ),
    h("div.card", table(["User", "Role", "Second factor", "State", ""], items.map(row))),
  ];
}
