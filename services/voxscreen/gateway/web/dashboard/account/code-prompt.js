// The second step of a login, and the way on for someone who has lost their authenticator.

import { button, fill, h } from "../../shared/dom.js";
import { input } from "../../shared/forms.js";
import { toast } from "../parts.js";
import { oneTimeCode } from "./passwords.js";

/** Either kind of code goes in the field `otp`. Call `passed` once the user is in. */
export function codePrompt() {
  const element = h("div.stack");
  let lost = false;

  const recovery = () => [
    input("Recovery code", "otp", {
      autocapitalize: "characters",
      spellcheck: "false",
      hint: "One of those that you saved when you set up the authenticator. Each works once.",
    }),
    h(
      "p.hint",
      "If you have none, ask whoever runs this server to run ",
      h("code", "voxscreen users remove-second-factor"),
      " with your email address. An admin cannot do it from the dashboard.",
    ),
  ];

  function show() {
    const other = button(lost ? "Use my authenticator" : "I have lost my authenticator", swap, "quiet");
    fill(element, lost ? recovery() : oneTimeCode(), h("div", other))
      .querySelector("input")
      ?.focus();
  }

  function swap() {
    lost = !lost;
    show();
  }

  function passed() {
    if (lost) toast("You are in. Under Account, move to another authenticator.", "warning");
  }

  return { element, show, passed };
}
