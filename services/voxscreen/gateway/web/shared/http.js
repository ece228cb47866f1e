// Calling the API. Every failure becomes a Problem whose message can be shown to a person.

import { fetchWithProgress } from "./progress.js";
import { say } from "./words.js";

export class Problem extends Error {
  /**
   * @param {number} status
   * @param {{code?: string, detail?: string, errors?: Ui.Fault[], merged_into?: string, ending?: Phone.Ending}} document
   */
  constructor(status, { code, detail, errors, merged_into: mergedInto, ending }, retryAfterS = 0) {
    super(detail);
    this.status = status;
    this.code = code;
    this.ending = ending;
    this.faults = errors ?? [];
    this.mergedInto = mergedInto;
    this.retryAfterS = retryAfterS;
  }

  /** Whether the same request may work later. Only the API's own problem document is a refusal. */
  get passing() {
    return !this.code || this.status === 408 || this.status === 429 || this.status >= 500;
  }
}

/**
 * @param {unknown} error
 * @param {...string} codes
 */
export const hasCode = (error, ...codes) => error instanceof Problem && codes.includes(error.code ?? "");

/** @param {unknown} error */
export const isGone = (error) => hasCode(error, "not_found");

const unreachable = () => ({ detail: say("shared.unreachable") });

/**
 * @param {string} route
 * @param {Api.Options} options
 */
function addressOf(route, { path = {}, query = {} }) {
  const address = route.replace(/{(\w+)}/g, (_, name) => encodeURIComponent(path[name]));
  const given = Object.entries(query).filter(([, value]) => (value ?? "") !== "");
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return given.length ? `${address}?${search}` : address;
}

/**
 * Reads the reply's body as JSON or, if `blob` is set, as a Blob.
 * @type {Api.Send}
 */
export const send = async (method, route, options = {}) => {
  const { token, json, body, headers, blob, timeoutS = 45, signal, onProgress } = options;
  // A connection that dies silently would otherwise hold up everything behind it for good.
  // Safari has `AbortSignal.timeout` only from 16 on, and `AbortSignal.any` from 17.4.
  const ending = new AbortController();
  const deadline = setTimeout(() => ending.abort(), timeoutS * 1000);
  signal?.addEventListener("abort", () => ending.abort(), { signal: ending.signal });
  let reply, content;
  try {
    signal?.throwIfAborted();
    const address = addressOf(route, options);
    const init = {
      method,
      headers: {
        ...(token && { Authorization: `Bearer ${token}` }),
        ...(json !== undefined && { "Content-Type": "application/json" }),
        ...headers,
      },
      body: json === undefined ? body : JSON.stringify(json),
      signal: ending.signal,
    };
    reply = await (onProgress ? fetchWithProgress(address, init, onProgress) : fetch(address, init));
    const isJson = reply.status !== 204 && reply.headers.get("Content-Type")?.includes("json");
    // A hotspot's sign-in page can answer 200 too.
    if (reply.ok && !isJson && !blob && reply.status !== 204) throw new TypeError();
    content = await (isJson && !(blob && reply.ok) ? reply.json() : reply.blob());
  } catch {
    if (signal?.aborted) throw signal.reason;
    throw new Problem(0, unreachable());
  } finally {
    clearTimeout(deadline);
  }
  if (reply.ok || reply.status === 304)
    return { status: reply.status, headers: reply.headers, body: content };
  throw new Problem(
    reply.status,
    content.code ? content : unreachable(),
    Number(reply.headers.get("Retry-After")),
  );
};

export const request = /** @type {Api.Call} */ (send);

/**
 * @param {Record<string, string>} fields
 * @param {{timeoutS?: number}} [options]
 */
export const grant = (fields, options) =>
  request("POST", "/v1/auth/token", { ...options, body: new URLSearchParams(fields) });
