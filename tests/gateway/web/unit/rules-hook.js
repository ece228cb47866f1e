// The gateway makes rules.js when it is asked, so there is no file to import. This has the little that units use.
// A text is its own key.

const RULES = `
  export const QUESTIONS = [{ name: "trouble_breathing", urgent: true }];
  export const [LANGUAGE, LOCALE, SHARED_IN_ENGLISH] = ["en", "en", {}];
  export const WORDS = new Proxy({}, { get: (_, key) => key });
  export const [MAX_BYTES, MAX_DURATION_S, MOVING_MINUTES] = [2 ** 20, 60, 15];
  export const DEFAULT_TASKS = ["voice", "speech"];
  export const PHONE_TASKS = ["voice", "speech", "phonation"];
`;

export const resolve = (specifier, context, next) =>
  specifier.endsWith("/rules.js")
    ? { url: `data:text/javascript,${encodeURIComponent(RULES)}`, shortCircuit: true }
    : next(specifier, context);
