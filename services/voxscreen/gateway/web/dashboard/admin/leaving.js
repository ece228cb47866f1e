// Shutting a user out: until they log in again, for a time, or for good.

import { h, named } from "../../shared/dom.js";
import { ask } from "../../shared/forms.js";
import { toast } from "../parts.js";
import { colleagueChoice } from "../patients/care-team-card.js";
import { api } from "../session.js";

/** @param {Api.Account} user */
export async function endLogins(user) {
  await api.post("/v1/users/{user_id}/end-logins", { path: { user_id: user.id } });
  toast([named(user.name), " is logged out everywhere, and can log in again."]);
}

/**
 * @param {Api.Account} user
 * @param {Dashboard.Redraw} redraw
 */
export const suspend = (user, redraw) =>
  ask("Suspend this user?", {
    fields: [
      h(
        "p",
        named(user.name),
        " is shut out at once, and stays in their care teams until you activate them.",
      ),
      h("p", h("strong", "Nobody sees the results of a patient who has no other clinician.")),
    ],
    action: "Suspend",
    look: "destructive",
    submit: () => api.post("/v1/users/{user_id}/suspend", { path: { user_id: user.id } }).then(redraw),
  });

/**
 * @param {Api.Account} user
 * @param {Api.Account | undefined} deputy
 */
function handover(user, deputy) {
  if (deputy)
    return h(
      "p",
      "Patients who have no other clinician go to their deputy, ",
      named(deputy.name),
      " (",
      named(deputy.email),
      ").",
    );
  if (user.must_change_password)
    return colleagueChoice("Hand their patients over to", "handover_to", [user.id], {
      hint: "Needed if any patient has no other clinician. Only those are handed over, and the audit trail records it.",
    });
  return h(
    "p",
    "They have named no deputy. If any patient has no other clinician, ask them to name one under Account, or ask the operator to run ",
    h("code", "voxscreen users deactivate EMAIL --hand-over-to EMAIL"),
    ". You can suspend them meanwhile.",
  );
}

/**
 * @param {Api.Account} user
 * @param {Api.Account | undefined} deputy
 * @param {Dashboard.Redraw} redraw
 */
export async function deactivate(user, deputy, redraw) {
  ask("Deactivate this user?", {
    fields: [
      h("p", named(user.name), " is logged out at once, and leaves every care team."),
      user.has_patients && (await handover(user, deputy)),
    ],
    action: "Deactivate",
    look: "destructive",
    submit: ({ handover_to: chosen }) =>
      api
        .post("/v1/users/{user_id}/deactivate", {
          path: { user_id: user.id },
          json: { handover_to: chosen || (user.has_patients && deputy?.active ? deputy.id : null) },
        })
        .then(redraw),
  });
}
