// An admin's view of the accounts.

import { button, h, named } from "../../shared/dom.js";
import { ask, choices, dialog, input } from "../../shared/forms.js";
import { chosenPassword, newPassword } from "../account/passwords.js";
import { action, badge, pageHead, secret, table, toast } from "../parts.js";
import { colleagueChoice } from "../patients/care-team-card.js";
import { api } from "../session.js";

const ROLES = { clinician: "Clinician", admin: "Admin" };

/** @param {Dashboard.Redraw} redraw */
const add = (redraw) =>
  ask("Add a user", {
    fields: [
      input("Name", "name", { maxlength: 200, hint: "Patients see a clinician’s name on their messages." }),
      input("Email", "email", { inputmode: "email", autocapitalize: "none" }),
      choices("Role", "role", Object.entries(ROLES), { value: "clinician", look: "across" }),
      newPassword("First password"),
    ],
    action: "Add",
    submit: ({ name, email, role, ...passwords }) =>
      api
        .post("/v1/users", {
          json: {
            name,
            email,
            role: role === "admin" ? role : "clinician",
            password: chosenPassword(passwords),
          },
        })
        .then(redraw),
  });

/** @param {Api.Account} user */
async function resetPassword(user) {
  const { url } = await api.post("/v1/users/{user_id}/password-reset", { path: { user_id: user.id } });
  if (!url) return toast(["A reset link is being mailed to ", named(user.email), "."]);
  dialog("Password reset link", (close) => [
    h("p", "No mail server is set up, so pass this to ", named(user.name), " yourself. It works once."),
    secret(url),
    h("p.hint", "Their second factor, if they have one, stays."),
    button("Close", close),
  ]);
}

/**
 * @param {Api.Account} user
 * @param {Dashboard.Redraw} redraw
 */
async function deactivate(user, redraw) {
  const handover =
    user.role === "clinician" &&
    (await colleagueChoice("Hand their patients over to", "successor", [user.id], {
      hint: "Needed if any patient has no other clinician. Only those are handed over, and the audit trail records it.",
    }));
  ask("Deactivate this user?", {
    fields: [h("p", named(user.name), " is logged out at once, and leaves every care team."), handover],
    action: "Deactivate",
    look: "destructive",
    submit: ({ successor }) =>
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
          action("Reset password", () => resetPassword(user), "quiet"),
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
    user.active ? badge("good", "Active") : badge("plain", "Deactivated"),
    user.id !== admin.id && h("div.actions", controls(user)),
  ];
  const { items } = await api.get("/v1/users");
  return [
    pageHead(
      "Users",
      "Admins manage accounts, and see no clinical data.",
      button("Add a user", () => add(redraw), "primary"),
    ),
    h("div.card", table(["User", "Role", "Second factor", "State", ""], items.map(row))),
  ];
}
