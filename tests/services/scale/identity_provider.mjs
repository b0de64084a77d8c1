// A real OpenID provider. Whoever is in the file of people signs in by typing their subject.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { text } from "node:stream/consumers";

const [packages, port, callback, people] = process.argv.slice(2);
const { default: Provider } = await import(createRequire(`${packages}/`).resolve("oidc-provider"));

const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [{ client_id: "switchboard", client_secret: "the client's secret", redirect_uris: [callback] }],
  pkce: { required: () => true },
  features: { devInteractions: { enabled: false } },
  claims: { email: ["email", "email_verified"], profile: ["preferred_username"], groups: ["groups"] },
  findAccount: (_, sub) => ({
    accountId: sub,
    claims: () => ({ sub, ...JSON.parse(readFileSync(people, "utf8"))[sub] }),
  }),
  // Its own page would load a font from the internet.
  renderError(context, error) {
    context.body = error;
  },
});
const protocol = provider.callback();

createServer(async (request, response) => {
  if (!request.url.startsWith("/interaction/")) return protocol(request, response);
  if (request.method === "GET") {
    response.setHeader("Content-Type", "text/html");
    return response.end('<form method="post"><input name="who" aria-label="Who"></form>');
  }
  const accountId = new URLSearchParams(await text(request)).get("who");
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  return provider.interactionFinished(request, response, accountId ? result : { error: "access_denied" });
}).listen(port, "127.0.0.1");
