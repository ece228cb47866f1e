// Disconnecting the phone, and withdrawing consent.

import { button, focusHeading, h } from "../../shared/dom.js";
import { ask } from "../../shared/forms.js";
import { say } from "../../shared/words.js";
import { leave } from "../connecting.js";
import { isRevoked } from "../pairing.js";

/**
 * @param {Phone.Page} page
 * @param {"disconnect" | "withdraw"} how
 */
function confirm({ pairing, go }, how) {
  const withdrawing = how === "withdraw";
  const asking = ask(say(`${how}.title`), {
    fields: say(`${how}.warning`)
      .split("\n")
      .map((line) => h("p", line)),
    action: say(`${how}.confirm`),
    look: "destructive",
    async submit() {
      await leave(pairing, { withdrawing }).catch((problem) => {
        throw isRevoked(problem) ? new Error(say("withdraw.too_late")) : problem;
      });
      await go("connect", { left: withdrawing ? "consent_withdrawn" : "disconnected" });
    },
  });
  // With large type, a focus on the button would scroll the warning out of sight.
  focusHeading(asking, "h2");
}

/** @param {Phone.Page} page */
export const waysToLeave = (page) =>
  h(
    "div.actions",
    button(say("disconnect.offer"), () => confirm(page, "disconnect"), "quiet"),
    button(say("withdraw.offer"), () => confirm(page, "withdraw"), "quiet"),
  );
