// An admin's view of the clinic's webhooks.

import { WEBHOOK_EVENTS } from "../../rules.js";
import { button, h, named } from "../../shared/dom.js";
import { FieldError } from "../../shared/faults.js";
import { ask, dialog, input } from "../../shared/forms.js";
import { dayOf } from "../../shared/time.js";
import { empty, pageHead, secret, table } from "../parts.js";
import { api } from "../session.js";
import { webhookState } from "../status/delivery-cards.js";

const EVENTS = /** @type {Api.Webhook["events"]} */ (Object.keys(WEBHOOK_EVENTS));

/** @param {string} event */
const nameOf = (event) => event.replace("assessment.", "").replaceAll("_", " ");

/** @param {Api.Webhook["events"]} chosen */
const eventChoices = (chosen) =>
  h(
    "fieldset",
    h("legend", "Send these events of an assessment"),
    h(
      "div.choices",
      EVENTS.map((event) =>
        h(
          "label.choice",
          h("input", { type: "checkbox", name: event, checked: chosen.includes(event) }),
          h("span", h("strong", nameOf(event)), `: ${WEBHOOK_EVENTS[event]}.`),
        ),
      ),
    ),
  );

/** @param {Record<string, string>} values */
function eventsIn(values) {
  const events = EVENTS.filter((event) => values[event]);
  if (!events.length) throw new FieldError(EVENTS[0], "Choose at least one event.");
  return events;
}

/** @param {Dashboard.Redraw} redraw */
const add = (redraw) =>
  ask("Add a webhook", {
    fields: [
      input("Address", "url", {
        type: "url",
        hint: "Public HTTPS, or a host that the operator has allowed.",
      }),
      eventChoices(EVENTS),
    ],
    action: "Add",
    async submit(values) {
      const webhook = await api.post("/v1/webhooks", { json: { url: values.url, events: eventsIn(values) } });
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
const chooseEvents = (webhook, redraw) =>
  ask("Choose the events", {
    fields: [h("p", named(webhook.url)), eventChoices(webhook.events)],
    action: "Save",
    async submit(values) {
      const path = { webhook_id: webhook.id };
      await api.patch("/v1/webhooks/{webhook_id}", { path, json: { events: eventsIn(values) } });
      await redraw();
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
    [
      named(webhook.url),
      h(
        "p.hint",
        webhook.gets_patient_id
          ? "Gets the patient’s id, since the operator has allowed this host."
          : "Gets no patient’s id until the operator lists this host in VOXSCREEN_WEBHOOK_ALLOWED_HOSTS.",
      ),
    ],
    webhook.events.length === EVENTS.length ? "All" : webhook.events.map(nameOf).join(", "),
    dayOf(webhook.created_at),
    [webhookState(webhook), webhook.last_error && h("p.hint", named(webhook.last_error))],
    [
      button("Choose the events", () => chooseEvents(webhook, redraw), "quiet"),
      button("Remove", () => remove(webhook, redraw), "quiet"),
    ],
  ];
  const { items } = await api.get("/v1/webhooks");
  return [
    pageHead(
      "Webhooks",
      "Each call carries the automatic result, a reference and a link. Never a name, a verdict or a finding.",
      button("Add a webhook", () => add(redraw), "primary"),
    ),
    h(
      "div.card",
      items.length
        ? table(["Address", "Events", "Added", "State", ""], items.map(row))
        : empty("No webhooks yet."),
    ),
  ];
}
