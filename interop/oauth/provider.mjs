// A real identity provider (oidc-provider), a browser for its pages, and an MCP
// server that accepts its tokens. All listen on loopback.
import { once } from "node:events";
import http from "node:http";
import { json } from "node:stream/consumers";
import * as jose from "jose";
import Provider from "oidc-provider";

export const service = { client_id: "service", client_secret: "SECRET of the service+/" };

/** @type {Record<string, Record<string, unknown>>} */
const people = {
  ana: { groups: ["staff", "support"], team: "emea" },
  bo: { groups: ["operations"], team: "apac" },
  cy: { groups: ["visitors"] },
};

// Every provider signs with this key, so that only "iss" tells their tokens apart.
const { privateKey } = await jose.generateKeyPair("RS256", { extractable: true });
const signingKey = await jose.exportJWK(privateKey);

/** @param {import("node:test").TestContext} t */
async function listen(t) {
  const server = http.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => {
    server.close();
    server.closeAllConnections();
  });
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return { server, origin: `http://127.0.0.1:${port}` };
}

/**
 * Starts a provider. It rotates refresh tokens, and ends a sign-in if one is used twice.
 * Its settings may be changed while it runs; with no audience, a token's is its resource.
 * @param {import("node:test").TestContext} t
 */
export async function startProvider(t) {
  const { server, origin } = await listen(t);
  const state = {
    issuer: origin,
    audience: "",
    seconds: 600,
    /** @type {string[]} the grant type of each token request that succeeded */
    grants: [],
    /** @type {string[]} every token and code that it gave out */
    secrets: [],
  };
  const provider = new Provider(origin, {
    jwks: { keys: [signingKey] },
    cookies: { keys: ["interop"] },
    clients: [{ ...service, grant_types: ["client_credentials"], response_types: [], redirect_uris: [] }],
    scopes: ["openid", "offline_access", "notes"],
    features: {
      registration: { enabled: true },
      clientCredentials: { enabled: true },
      resourceIndicators: {
        getResourceServerInfo: (_, resource) => ({
          scope: "notes",
          audience: state.audience || resource,
          accessTokenFormat: "jwt",
          accessTokenTTL: state.seconds,
        }),
      },
    },
    rotateRefreshToken: true,
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub }) }),
    extraTokenClaims: (_, token) => ("accountId" in token ? people[token.accountId] : undefined),
  });
  provider.on("grant.success", ({ oidc, body }) => {
    const { access_token, refresh_token } = /** @type {Record<string, unknown>} */ (body);
    state.grants.push(String(oidc.params?.grant_type));
    state.secrets.push(
      ...[access_token, refresh_token, oidc.params?.code].filter((secret) => typeof secret === "string"),
    );
  });
  server.on("request", provider.callback());
  return state;
}

/**
 * Goes through the provider's login and consent pages as a person, and returns
 * the URL that the provider then sends the browser to.
 * @param {string} start
 * @param {string} login
 */
export async function signIn(start, login) {
  const cookies = new Map();
  let url = new URL(start);
  /** @type {URLSearchParams | undefined} */
  let body;
  while (url.origin === new URL(start).origin) {
    const cookie = [...cookies.values()].join("; ");
    const response = await fetch(url, { method: body ? "POST" : "GET", body, headers: { cookie }, redirect: "manual" });
    for (const header of response.headers.getSetCookie()) cookies.set(header.split("=")[0], header.split(";")[0]);
    const page = await response.text();
    const prompt = /name="prompt" value="(\w+)"/.exec(page)?.[1];
    const next = response.headers.get("location") ?? (prompt && /<form[^>]* action="([^"]+)"/.exec(page)?.[1]);
    if (!next) throw new Error(`HTTP ${response.status}: ${page}`);
    body = prompt ? new URLSearchParams({ prompt, login, password: "any" }) : undefined;
    url = new URL(next, url);
  }
  return url;
}

/**
 * Starts an MCP server whose tools say who called them, and with what.
 * @param {import("node:test").TestContext} t
 * @param {string} issuer
 */
export async function startServer(t, issuer) {
  const { server, origin } = await listen(t);
  const keys = jose.createRemoteJWKSet(new URL("/jwks", issuer));
  const state = {
    url: `${origin}/mcp`,
    /** @type {string[]} every token that it was sent */
    tokens: [],
    /** @type {Set<string>} */
    revoked: new Set(),
  };
  server.on("request", async (request, response) => {
    const reply = (/** @type {unknown} */ body) =>
      response.setHeader("Content-Type", "application/json").end(JSON.stringify(body));
    if (request.url === "/.well-known/oauth-protected-resource/mcp") {
      return reply({ resource: state.url, authorization_servers: [issuer], scopes_supported: ["notes"] });
    }
    const token = request.headers.authorization?.replace("Bearer ", "") ?? "";
    state.tokens.push(token);
    const verified = await jose.jwtVerify(token, keys, { issuer, audience: state.url }).catch(() => undefined);
    if (!verified || state.revoked.has(token)) return response.writeHead(401, { "WWW-Authenticate": "Bearer" }).end();
    if (request.method !== "POST") return response.writeHead(405).end();
    const { id, method, params } = /** @type {{id?: number, method: string, params?: {arguments?: object}}} */ (
      await json(request)
    );
    if (id === undefined) return response.writeHead(202).end();
    const inputSchema = { type: "object", properties: { team: { type: "string" } } };
    const result = {
      initialize: {
        protocolVersion: "2025-11-25",
        capabilities: { tools: {} },
        serverInfo: { name: "notes", version: "1" },
      },
      "tools/list": { tools: ["list_notes", "delete_notes"].map((name) => ({ name, inputSchema })) },
      "tools/call": {
        content: [{ type: "text", text: `${verified.payload.sub} ${JSON.stringify(params?.arguments)}` }],
      },
    }[method];
    return reply({
      jsonrpc: "2.0",
      id,
      ...(result ? { result } : { error: { code: -32601, message: "no such method" } }),
    });
  });
  return state;
}
