// What an admin cannot do without the user: change their address, or choose who gets their patients.

import { button, h, named, notice } from "../../shared/dom.js";
import { ask, form } from "../../shared/forms.js";
import { action, card, toast } from "../parts.js";
import { colleagueChoice } from "../patients/care-team-card.js";
import { api } from "../session.js";
import { proofFields, proofIn } from "./passwords.js";

/** @param {Pick<Dashboard.Page, "user" | "redraw">} page */
export function proposedEmailNotice({ user, redraw }) {
  const email = user.proposed_email;
  if (!email) return null;
  const accept = () =>
    ask("Change your email address?", {
      fields: [
        h("p", "Accept only if ", h("strong", named(email)), " is your own mailbox."),
        h("p", "Whoever reads it gets your notifications, and can get into your account."),
        proofFields(user),
      ],
      action: "Change it",
      async submit(values) {
        await api.post("/v1/account/proposed-email/accept", { json: { ...proofIn(values), email } });
        toast(["Your address is now ", named(email), "."]);
        await redraw();
      },
    });
  return notice(
    "info",
    h("p", "An admin proposes to change your email address to ", h("strong", named(email)), "."),
    h(
      "div.actions",
      button("Accept…", accept),
      action("Keep my address", () => api.delete("/v1/account/proposed-email").then(redraw)),
    ),
  );
}

/** @param {Api.Profile} user */
export const deputyCard = async (user) =>
  card(
    "If you leave",
    form({
      fields: await colleagueChoice("Deputy", "deputy_id", [user.id], {
        value: user.deputy_id ?? "",
        none: "Nobody",
        hint: "An admin can hand your patients to this colleague, and to no other. Until then they see none of them.",
      }),
      action: "Name the deputy",
      async submit({ deputy_id: id }) {
        await api.put("/v1/account/deputy", { json: { deputy_id: id || null } });
        toast(id ? "Your deputy is named." : "You have no deputy.");
      },
    }),
  );
