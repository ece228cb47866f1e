// Single sign-on: leaving for the provider, and coming back.
//
// The attempt's secret stays in this tab, so the code in the address is of no use to any other browser.

import { button, h, notice } from "../../shared/dom.js";
import { inWords } from "../../shared/faults.js";
import { form } from "../../shared/forms.js";
import { request } from "../../shared/http.js";
import { toast } from "../parts.js";
import { hasLoggedOut, keepLogin } from "../session.js";
import { codePrompt } from "./code-prompt.js";

const KEPT = "sign-on";

export const isBackFromProvider = () => location.pathname === "/sign-on";

/** @param {boolean} afresh */
export async function signOn(afresh = hasLoggedOut()) {
  const { body } = await request("POST", "/v1/auth/sign-on/start", { json: { afresh } });
  sessionStorage.setItem(KEPT, JSON.stringify({ attempt: body.attempt, wanted: location.hash }));
  location.assign(body.url);
}

/** Also puts back the address that was asked for, which takes the code out of the browser's history. */
async function finish() {
  const reply = new URLSearchParams(location.search);
  const { attempt, wanted = "" } = JSON.parse(sessionStorage.getItem(KEPT) ?? "{}");
  sessionStorage.removeItem(KEPT);
  history.replaceState(null, "", `/${wanted}`);
  const [code, state] = [reply.get("code"), reply.get("state")];
  if (!attempt) throw new Error("This sign-on was not started in this tab. Start it again.");
  // Anybody can write such an address, so only a plain error code from it is shown.
  const error = /^[a-z_]{1,40}$/.exec(reply.get("error") ?? "") ?? "no reason given";
  if (!code || !state) throw new Error(`The provider did not sign you on (${error}).`);
  return (await request("POST", "/v1/auth/sign-on/finish", { json: { attempt, code, state } })).body;
}

/**
 * @param {Api.SignOnResult} result
 * @param {Dashboard.Redraw} redraw
 */
async function enter({ tokens, password_ended: passwordEnded }, redraw) {
  if (!tokens) throw new Error("Enter the code.");
  await keepLogin(tokens);
  await redraw();
  if (passwordEnded) toast("From now on you sign on. Your password here no longer works.", "info");
}

/**
 * @param {string} ticket
 * @param {Dashboard.Redraw} redraw
 */
function secondFactorView(ticket, redraw) {
  const prompt = codePrompt();
  prompt.show();

  /** @param {Record<string, string>} values */
  async function submit({ otp }) {
    await enter(
      (await request("POST", "/v1/auth/sign-on/second-factor", { json: { ticket, otp } })).body,
      redraw,
    );
    prompt.passed();
  }

  const beside = button("Start again", redraw);
  return h(
    "div.card.narrow",
    h("h1", "Your second factor"),
    form({ fields: prompt.element, action: "Log in", submit, beside }),
  );
}

/**
 * Nothing, if the user is now in and the view that they asked for has been drawn.
 * @param {Dashboard.Redraw} redraw
 */
export async function returnView(redraw) {
  try {
    const result = await finish();
    if (result.ticket) return secondFactorView(result.ticket, redraw);
    await enter(result, redraw);
    return null;
  } catch (problem) {
    return h(
      "div.card.narrow",
      h("h1", "You are not signed on"),
      notice("danger", inWords(problem)),
      // Otherwise a provider that knows this browser would send the same person straight back.
      form({
        fields: [],
        action: "Sign on again",
        submit: () => signOn(true),
        beside: button("Back", redraw),
      }),
    );
  }
}
