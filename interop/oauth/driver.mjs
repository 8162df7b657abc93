// The conformance suite's client under test. It calls a tool through tamis stdio,
// and runs whatever tamis login command an error asks for. So every request that
// the suite sees is Tamis's own, apart from the browser's.
import { Workspace } from "./tamis.mjs";

const maxSignIns = 3;
const scenario = process.env.MCP_CONFORMANCE_SCENARIO ?? "";
const { client_id, client_secret } = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const server_url = process.argv.at(-1);

/** The suite gives a secret without its issuer, so this takes the one that Tamis names in refusing a wrong one. */
async function namedIssuer() {
  const oauth = { client_id, client_secret, issuer: "https://issuer.invalid" };
  const trial = new Workspace({ servers: { suite: { server_url, oauth } } });
  const refusal = await trial.login(["suite"], async () => {}).catch(String);
  await trial.close();
  return /the server names "([^"]+)"/.exec(String(refusal))?.[1];
}

const oauth = {
  ...(client_id && { client_id }),
  ...(client_secret && { client_secret, issuer: await namedIssuer() }),
  ...(scenario.includes("client-credentials") && { grant: "client_credentials" }),
  // The suite expects this id, and in this scenario does not fetch it.
  ...(scenario === "auth/basic-cimd" && { client_metadata_url: "https://conformance-test.local/client-metadata.json" }),
};
const workspace = new Workspace({ servers: { suite: { server_url, oauth } } });
try {
  const call = workspace.stdio("suite");
  for (let signIns = 0; ; signIns++) {
    try {
      await call("test-tool");
      break;
    } catch (error) {
      const advice = /`tamis login ([^`]+)`/.exec(String(error))?.[1];
      if (!advice || signIns === maxSignIns) throw error;
      await workspace.login(advice.split(" "), (url) => fetch(url));
    }
  }
} finally {
  await workspace.close();
}
