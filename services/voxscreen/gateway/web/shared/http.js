// Calling the API. Every failure becomes a Problem whose message can be shown to a person.

export class Problem extends Error {
  constructor(status, { code, detail }, retryAfterS = 0) {
    super(detail);
    Object.assign(this, { status, code, retryAfterS });
  }

  /** Whether the same request may work later. Only the API's own problem document is a refusal. */
  get passing() {
    return !this.code || this.status === 408 || this.status === 429 || this.status >= 500;
  }
}

const UNREACHABLE = { detail: "The server cannot be reached. Check the connection and try again." };

/** Resolves to {status, headers, body}, with the body read as JSON or, if `blob` is set, as a Blob. */
export async function request(method, path, { token, json, body, query, headers, blob, timeoutS = 45 } = {}) {
  const given = Object.entries(query ?? {}).filter(([, value]) => (value ?? "") !== "");
  let reply, content;
  try {
    reply = await fetch(given.length ? `${path}?${new URLSearchParams(given)}` : path, {
      method,
      headers: {
        ...(token && { Authorization: `Bearer ${token}` }),
        ...(json && { "Content-Type": "application/json" }),
        ...headers,
      },
      body: json ? JSON.stringify(json) : body,
      // A connection that dies silently would otherwise hold up everything behind it for good.
      signal: AbortSignal.timeout(timeoutS * 1000),
    });
    const isJson = reply.status !== 204 && reply.headers.get("Content-Type")?.includes("json");
    content = await (isJson && !(blob && reply.ok) ? reply.json() : reply.blob());
  } catch {
    throw new Problem(0, UNREACHABLE);
  }
  if (reply.ok || reply.status === 304)
    return { status: reply.status, headers: reply.headers, body: content };
  throw new Problem(
    reply.status,
    content.code ? content : UNREACHABLE,
    Number(reply.headers.get("Retry-After")),
  );
}

export const grant = (fields, options) =>
  request("POST", "/v1/auth/token", { ...options, body: new URLSearchParams(fields) });
