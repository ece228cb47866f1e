// A real OpenID Connect provider on loopback: node oidc-provider.js PORT CLIENT_SECRET REDIRECT_URI...
//
// Its login page takes any name. POST /script sets what it says of people, and how it misbehaves.

import { createPrivateKey, generateKeyPairSync, randomUUID, sign } from "node:crypto";
import { createServer } from "node:http";
import { json, text } from "node:stream/consumers";
import Provider from "oidc-provider";

const [port, secret, ...redirects] = process.argv.slice(2);
const LOGIN_PAGE = `<!doctype html><html lang="en"><title>Provider</title><link rel="icon" href="data:,">
  <h1>Hospital login</h1><form method="post"><label>Staff id <input name="id"></label>
  <button>Continue</button><button name="refuse" value="yes">Refuse</button></form>`;
let script = {};

const newKey = () => ({
  ...generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" }),
  kid: randomUUID(),
});
const encoded = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");

function forged(token, key, { claims, signer }) {
  const [head, body] = token.split(".", 2).map((part) => JSON.parse(Buffer.from(part, "base64url")));
  const signed = `${encoded(signer === "none" ? { alg: "none" } : head)}.${encoded({ ...body, ...claims })}`;
  const privateKey = createPrivateKey({ key: signer === "stranger" ? newKey() : key, format: "jwk" });
  return `${signed}.${signer === "none" ? "" : sign("sha256", Buffer.from(signed), privateKey).toString("base64url")}`;
}

function newProvider({ method = "client_secret_basic", emailInToken = false } = {}) {
  const key = newKey();
  const made = new Provider(`http://127.0.0.1:${port}`, {
    clients: [
      {
        client_id: "voxscreen",
        client_secret: secret,
        redirect_uris: redirects,
        token_endpoint_auth_method: method,
      },
    ],
    clientAuthMethods: [method],
    jwks: { keys: [key] },
    cookies: { keys: [secret] },
    pkce: { required: () => true },
    claims: { openid: ["sub", "amr", "acr"], email: ["email", "email_verified"] },
    conformIdTokenClaims: !emailInToken,
    features: { devInteractions: { enabled: false } },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ ...script.people?.[sub], sub }) }),
    async loadExistingGrant({ oidc }) {
      const grant = new oidc.provider.Grant({ clientId: "voxscreen", accountId: oidc.session.accountId });
      grant.addOIDCScope("openid email");
      await grant.save();
      return grant;
    },
  });
  made.use(async (context, next) => {
    await next();
    if (script.forge && context.body?.id_token)
      context.body.id_token = forged(context.body.id_token, key, script.forge);
  });
  return made;
}

let provider = newProvider();

async function logIn(request, response) {
  if (request.method === "GET") return response.setHeader("Content-Type", "text/html").end(LOGIN_PAGE);
  const form = new URLSearchParams(await text(request));
  const login = { accountId: form.get("id"), amr: script.people?.[form.get("id")]?.amr };
  await provider.interactionFinished(
    request,
    response,
    form.has("refuse") ? { error: "access_denied" } : { login },
  );
}

createServer(async (request, response) => {
  if (request.url === "/script") {
    script = await json(request);
    if (script.restart) provider = newProvider(script.restart);
    return response.end();
  }
  if (script.hangAt && request.url.startsWith(script.hangAt)) return;
  if (script.failAt && request.url.startsWith(script.failAt))
    return response.writeHead(502).end("Bad gateway");
  return request.url.startsWith("/interaction/")
    ? logIn(request, response)
    : provider.callback()(request, response);
}).listen(port, "127.0.0.1");
