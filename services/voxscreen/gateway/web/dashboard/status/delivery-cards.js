// How mail and webhook calls are going, with a test and a retry for each.

import { h, named } from "../../shared/dom.js";
import { momentOf } from "../../shared/time.js";
import { action, badge, card, cardWith, table, toast } from "../parts.js";
import { api } from "../session.js";

/** @type {Record<Api.Mail["state"], [tone: string, label: string, meaning: string]>} */
const MAIL_STATES = {
  notifier_stopped: [
    "danger",
    "Notifier stopped",
    "No mail, webhook call or inbox notice is going out. The operator should read the notifier’s log.",
  ],
  no_server: [
    "danger",
    "No mail server",
    "No mail reaches anybody until the operator sets VOXSCREEN_SMTP_HOST.",
  ],
  trapped: [
    "danger",
    "Reaches nobody",
    "A test mailbox on the server, such as Mailpit, keeps all mail. The operator should name a real mail server.",
  ],
  failing: ["danger", "Failing", "The last attempt failed. Once the cause is mended, send a test."],
  delayed: ["warning", "Late", "Mail has been waiting for several minutes."],
  undelivered: ["warning", "Some undelivered", "Mail that was given up is among the failed jobs."],
  working: ["good", "No failures", ""],
};

/** @param {Api.Trial | null | undefined} test */
function testResult(test) {
  if (!test) return null;
  const result = { waiting: "not answered yet", accepted: "accepted", failed: `failed, as ${test.error}` };
  return h("p.hint", `Test of ${momentOf(test.started_at)}: ${result[test.state].replace(/\.$/, "")}.`);
}

/** @param {Api.Mail | Api.Webhook} receiver */
const traffic = ({ waiting, waiting_since, last_error, accepted_at }) => [
  waiting_since && h("p", `${waiting} waiting, the oldest since ${momentOf(waiting_since)}.`),
  last_error && h("p", "Last failure: ", named(last_error)),
  h("p.hint", accepted_at ? `Last accepted ${momentOf(accepted_at)}.` : "No acceptance on record."),
];

/** @param {Api.Retried} retried */
export const sayRetried = ({ queued }) =>
  queued ? toast(`${queued} queued again.`) : toast("There was nothing to queue again.", "info");

/**
 * @param {Api.Mail} mail
 * @param {Dashboard.Redraw} refresh
 */
export function mailCard(mail, refresh) {
  const [tone, label, meaning] = MAIL_STATES[mail.state];
  const test = () => api.post("/v1/status/mail/test").then(refresh);
  const retry = () => api.post("/v1/status/mail/retry").then(sayRetried).then(refresh);
  const hasServer = mail.state !== "no_server";
  return cardWith(
    "Mail",
    [hasServer && action("Send me a test", test), mail.waiting > 0 && action("Retry now", retry)],
    h("p.badges", badge(tone, label), meaning),
    hasServer && h("div", traffic(mail), testResult(mail.test)),
  );
}

/** @param {Api.Webhook} webhook */
export function webhookState(webhook) {
  if (webhook.gone_at) {
    const why = `It answered 410 on ${momentOf(webhook.gone_at)}, and has been sent no news since.`;
    return [badge("danger", "Switched off"), h("p.hint", why)];
  }
  if (webhook.paused_until) {
    return [
      badge("warning", "Paused"),
      h("p.hint", `At its own wish, until ${momentOf(webhook.paused_until)}.`),
    ];
  }
  if (webhook.last_error) return badge("danger", "Failing");
  if (webhook.given_up) {
    return [badge("warning", "Some undelivered"), h("p.hint", `${webhook.given_up} among the failed jobs.`)];
  }
  return webhook.test?.state === "failed" ? badge("warning", "Test failed") : badge("good", "No failures");
}

/**
 * @param {Api.Webhook[]} webhooks
 * @param {Dashboard.Redraw} refresh
 */
export function webhooksCard(webhooks, refresh) {
  /** @param {Api.Webhook} webhook */
  function row(webhook) {
    const path = { webhook_id: webhook.id };
    const test = () => api.post("/v1/webhooks/{webhook_id}/test", { path }).then(refresh);
    const retry = () => api.post("/v1/webhooks/{webhook_id}/retry", { path }).then(refresh);
    const canRetry = Boolean(webhook.gone_at || webhook.paused_until || webhook.waiting);
    return [
      h("code", webhook.url),
      webhookState(webhook),
      [traffic(webhook), testResult(webhook.test)],
      h(
        "div.actions",
        { "data-about": webhook.id },
        action("Send a test", test, "quiet"),
        canRetry && action(webhook.gone_at ? "Switch on" : "Retry now", retry, "quiet"),
      ),
    ];
  }
  return card(
    "Webhooks",
    webhooks.length ? table(["Address", "State", "Calls", ""], webhooks.map(row)) : h("p.hint", "None."),
  );
}
