// Fields for passwords and one-time codes.

import { SHORTEST_PASSWORD } from "../../rules.js";
import { FieldError } from "../../shared/faults.js";
import { input } from "../../shared/forms.js";

export const presentPassword = (label = "Present password") =>
  input(label, "password", { type: "password", autocomplete: "current-password" });

/**
 * One who has signed on has no password, and shows that it is them by having signed on just now.
 * @param {Api.Profile} user
 */
export const proofFields = (user) => !user.signed_on && presentPassword();

/** @param {Record<string, string>} values */
export const proofIn = ({ password = "" }) => ({ password });

export const newPassword = (label = "New password") => [
  input(label, "chosen", {
    type: "password",
    autocomplete: "new-password",
    "data-field": "new_password password",
    minlength: SHORTEST_PASSWORD,
    hint: `At least ${SHORTEST_PASSWORD} characters.`,
  }),
  input("The same again", "repeated", { type: "password", autocomplete: "new-password" }),
];

/** @param {Record<string, string>} values */
export function chosenPassword({ chosen, repeated }) {
  if (chosen !== repeated) throw new FieldError("repeated", "The two passwords differ. Type them again.");
  return chosen;
}

/** @param {Record<string, string>} values */
export const passwordChange = (values) => ({
  password: values.password,
  new_password: chosenPassword(values),
});

export const oneTimeCode = () =>
  input("Six-digit code from your authenticator", "otp", {
    inputmode: "numeric",
    autocomplete: "one-time-code",
  });
