// An admin's view of the clinic's webhooks.

import { button, h, named } from "../../shared/dom.js";
import { ask, dialog, input } from "../../shared/forms.js";
import { dayOf } from "../../shared/time.js";
import { empty, pageHead, secret, table } from "../parts.js";
import { api } from "../session.js";
import { webhookState } from "../status/delivery-cards.js";

/** @param {Dashboard.Redraw} redraw */
const add = (redraw) =>
  ask("Add a webhook", {
    fields: input("Address", "url", {
      type: "url",
      hint: "Public HTTPS, or a host that the operator has allowed.",
    }),
    action: "Add",
    async submit({ url }) {
      const webhook = await api.post("/v1/webhooks", { json: { url } });
      await redraw();
      dialog("Signing secret", (close) => [
        h(
          "p",
          "The receiver checks each call with this, as Standard Webhooks describes. It is shown only now.",
        ),
        secret(webhook.secret),
        button("Close", close),
      ]);
    },
  });

/**
 * @param {Api.Item<"/v1/webhooks">} webhook
 * @param {Dashboard.Redraw} redraw
 */
const remove = (webhook, redraw) =>
  ask("Remove this webhook?", {
    fields: h("p", "Calls still owed to ", named(webhook.url), " are dropped."),
    action: "Remove",
    look: "destructive",
    submit: () => api.delete("/v1/webhooks/{webhook_id}", { path: { webhook_id: webhook.id } }).then(redraw),
  });

/** @param {Dashboard.Page} page */
export async function webhooksView({ redraw }) {
  /** @param {Api.Item<"/v1/webhooks">} webhook */
  const row = (webhook) => [
    named(webhook.url),
    dayOf(webhook.created_at),
    [webhookState(webhook), webhook.last_error && h("p.hint", named(webhook.last_error))],
    button("Remove", () => remove(webhook, redraw), "quiet"),
  ];
  const { items } = await api.get("/v1/webhooks");
  return [
    pageHead(
      "Webhooks",
      "Each call carries a result, a reference and a link, never a name.",
      button("Add a webhook", () => add(redraw), "primary"),
    ),
    h(
      "div.card",
      items.length ? table(["Address", "Added", "State", ""], items.map(row)) : empty("No webhooks yet."),
    ),
  ];
}
