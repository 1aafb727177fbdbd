// Runs oidc-provider for oidc_real_test.go. It prints its address, reads one line of settings, prints
// "ready", and ends with its input. Its one account is always signed in, and consents to everything.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const { default: Provider } = await import(pathToFileURL(process.env.OIDC_PROVIDER));

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
console.log(`http://127.0.0.1:${server.address().port}`);

const input = createInterface({ input: process.stdin }).on("close", () => process.exit());
const settings = JSON.parse((await once(input, "line"))[0]);
const mount = new URL(settings.Issuer).pathname.replace(/\/$/, "");

const provider = new Provider(settings.Issuer, {
  clients: [{ client_id: "assent", client_secret: settings.Secret, redirect_uris: [settings.Redirect] }],
  // Entra, too, gives tid and preferred_username only for the profile scope.
  claims: { openid: ["sub", "idp", "acct"], email: ["email", "email_verified", "xms_edov"], profile: ["tid", "preferred_username"] },
  conformIdTokenClaims: !settings.InIDToken,
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...settings.Claims }) }),
  features: { devInteractions: { enabled: false } },
  interactions: { url: () => "/login" },
  pkce: { required: () => true },
  jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
  cookies: { keys: [randomUUID()] },
});
const serve = provider.callback();

server.on("request", async (request, response) => {
  if (request.url !== "/login") {
    request.originalUrl = request.url;
    request.url = request.url.slice(mount.length);
    return serve(request, response);
  }
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId: "1", clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  await provider.interactionFinished(request, response, { login: { accountId: "1" }, consent: { grantId: await grant.save() } });
});
console.log("ready");
