import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { auth, Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { service, signIn, startProvider, startServer } from "./provider.mjs";
import { Workspace } from "./tamis.mjs";

/**
 * Starts a provider and a server, and writes a config for them.
 * @param {import("node:test").TestContext} t
 * @param {(server_url: string, issuer: string) => object} config
 */
async function setUp(t, config) {
  const provider = await startProvider(t);
  const server = await startServer(t, provider.issuer);
  const tamis = new Workspace(config(server.url, provider.issuer));
  t.after(async () => {
    await tamis.close();
    for (const secret of [service.client_secret, ...provider.secrets])
      assert.ok(!tamis.log.includes(secret), "a secret was logged");
  });
  return { provider, server, tamis };
}

const as = (/** @type {string} */ person) => async (/** @type {string} */ url) => fetch(await signIn(url, person));

test("tamis login, and refresh with rotation in three processes", async (t) => {
  const { provider, server, tamis } = await setUp(t, (server_url) => ({ servers: { notes: { server_url } } }));
  const first = tamis.stdio("notes");
  const processes = [first, tamis.stdio("notes"), tamis.stdio("notes")];
  const callAll = async () =>
    assert.deepEqual(await Promise.all(processes.map((call) => call("list_notes"))), ["ana {}", "ana {}", "ana {}"]);

  await assert.rejects(first("list_notes"), /tamis login notes/);
  await tamis.login(["notes"], as("ana"));
  await callAll();
  const revokeAndCall = () => {
    server.revoked = new Set(server.tokens);
    return callAll();
  };
  await revokeAndCall();
  await revokeAndCall();
  assert.deepEqual(provider.grants, ["authorization_code", "refresh_token", "refresh_token"]);

  provider.seconds = 3;
  await revokeAndCall();
  await setTimeout(provider.seconds * 1000);
  provider.seconds = 600;
  provider.grants.length = server.tokens.length = 0;
  await callAll();
  assert.deepEqual(provider.grants, ["refresh_token"]);
  assert.equal(new Set(server.tokens.filter(Boolean)).size, 1, "the expired token was sent");

  await tamis.login(["notes", "--forget"], as("nobody"));
  await assert.rejects(tamis.stdio("notes")("list_notes"), /tamis login notes/);
});

test("tamis login says what the manual shows", async (t) => {
  const { tamis } = await setUp(t, (server_url) => ({ servers: { crm: { server_url } } }));
  const said = await tamis.login(["crm"], as("ana"));
  const shown = `$ tamis login crm\n${said.replace(/http:\S+/, "https://id.example.com/authorize?client_id=...")}`;
  assert.ok(readFileSync(new URL("../../docs/oauth.md", import.meta.url), "utf8").includes(`${shown}\`\`\``), said);
});

test("a sign-in that nobody completes ends by itself", async (t) => {
  const { tamis } = await setUp(t, (server_url) => ({ servers: { notes: { server_url } } }));
  await assert.rejects(
    tamis.login(["notes", "--timeout", "1s"], async () => {}),
    /no answer within 1s/,
  );
});

test("client credentials", async (t) => {
  const { provider, tamis } = await setUp(t, (server_url, issuer) => {
    const oauth = { grant: "client_credentials", issuer, ...service };
    return {
      servers: { notes: { server_url, oauth }, wrong: { server_url, oauth: { ...oauth, client_secret: "another" } } },
    };
  });
  assert.equal(await tamis.stdio("notes")("list_notes"), "service {}");
  assert.equal(await tamis.stdio("notes")("list_notes"), "service {}");
  assert.deepEqual(provider.grants, ["client_credentials"]);
  await assert.rejects(tamis.stdio("wrong")("list_notes"), /invalid_client.*check client_id/);
});

/**
 * Gets a person's token with the official client, which knows only serverUrl and finds the rest.
 * @param {string} serverUrl
 * @param {string} person
 */
async function tokenOf(serverUrl, person) {
  const redirectUrl = "http://127.0.0.1/callback"; // read from the provider's answer, and never requested
  const kept = new Map();
  /** @type {import("@modelcontextprotocol/client").OAuthClientProvider} */
  const client = {
    redirectUrl,
    clientMetadata: { redirect_uris: [redirectUrl], token_endpoint_auth_method: "none", application_type: "native" },
    clientInformation: () => kept.get("client"),
    saveClientInformation: (value) => void kept.set("client", value),
    discoveryState: () => kept.get("discovery"),
    saveDiscoveryState: (value) => void kept.set("discovery", value),
    codeVerifier: () => kept.get("verifier"),
    saveCodeVerifier: (value) => void kept.set("verifier", value),
    tokens: () => kept.get("tokens"),
    saveTokens: (value) => void kept.set("tokens", value),
    redirectToAuthorization: async (url) => void kept.set("answer", (await signIn(url.href, person)).searchParams),
  };
  const transport = new StreamableHTTPClientTransport(new URL(serverUrl), { authProvider: client });
  await assert.rejects(new Client({ name: "interop", version: "1" }).connect(transport), /Unauthorized/);
  await auth(client, {
    serverUrl,
    authorizationCode: kept.get("answer").get("code"),
    iss: kept.get("answer").get("iss"),
  });
  return String(kept.get("tokens").access_token);
}

test("callers with OIDC tokens", async (t) => {
  const { provider, server, tamis } = await setUp(t, (server_url, issuer) => ({
    servers: { notes: { server_url, oauth: { grant: "client_credentials", issuer, ...service } } },
    oidc: { issuer, audience: "tamis" },
    profiles: {
      support: {
        claims: { groups: ["support"], scope: ["notes"] },
        servers: {
          notes: { allowed_tools: ["list_notes"], tools: { list_notes: { arguments: { team: { claim: "team" } } } } },
        },
      },
      operations: { claims: { groups: ["operations"], scope: ["notes"] }, servers: ["notes"] },
    },
  }));
  await tamis.login(["notes"], as("nobody")); // Tamis's own token, for the server's audience
  provider.audience = "tamis";
  const url = `${await tamis.serve()}/mcp/notes`;

  const connect = async (/** @type {string} */ person) => {
    const token = await tokenOf(url, person);
    const client = new Client({ name: "interop", version: "1" });
    await client.connect(
      new StreamableHTTPClientTransport(new URL(url), { authProvider: { token: async () => token } }),
    );
    return client;
  };
  const refused = async (/** @type {string} */ token, /** @type {number} */ status, /** @type {RegExp} */ why) => {
    const response = await fetch(url, { method: "POST", headers: { Authorization: `Bearer ${token}` } });
    assert.match(await response.text(), why);
    assert.equal(response.status, status);
  };

  await t.test("support lists notes, of its own team only", async () => {
    const ana = await connect("ana");
    const { tools } = await ana.listTools();
    assert.deepEqual(
      tools.map((tool) => [tool.name, Object.keys(tool.inputSchema.properties ?? {})]),
      [["list_notes", []]],
    );
    assert.deepEqual((await ana.callTool({ name: "list_notes" })).content, [
      { type: "text", text: 'service {"team":"emea"}' },
    ]);
    assert.doesNotMatch(
      JSON.stringify(await ana.callTool({ name: "list_notes", arguments: { team: "apac" } })),
      /service.*apac/,
    );
    await assert.rejects(ana.callTool({ name: "delete_notes" }), /unknown tool/i);
    await ana.close();
  });
  await t.test("operations deletes notes of any team", async () => {
    const bo = await connect("bo");
    assert.deepEqual((await bo.callTool({ name: "delete_notes", arguments: { team: "emea" } })).content, [
      { type: "text", text: 'service {"team":"emea"}' },
    ]);
    await bo.close();
  });
  await t.test("claims that match no profile", async () => refused(await tokenOf(url, "cy"), 403, /match no profile/));
  await t.test("an expired token", async () => {
    provider.seconds = 1;
    const token = await tokenOf(url, "bo");
    provider.seconds = 600;
    await setTimeout(1100);
    await refused(token, 401, /expired/);
  });
  await t.test("another audience", async () => {
    provider.audience = "payroll";
    await refused(await tokenOf(url, "bo"), 401, /audience/);
  });
  await t.test("another issuer with the same key", async (t) => {
    const other = await startProvider(t);
    other.audience = "tamis";
    await refused(await tokenOf((await startServer(t, other.issuer)).url, "bo"), 401, /different provider/);
  });
  await t.test("the server was sent no token but Tamis's own", () => {
    assert.deepEqual([...new Set(server.tokens.filter(Boolean))], provider.secrets.slice(0, 1));
  });
});
