// Every auth/* client scenario of the official suite, in the newest revision that
// has it, and those that read the revision in the last legacy one as well.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { describe, test } from "node:test";
import { promisify } from "node:util";

/** Grants and token types that Tamis does not have. docs/oauth.md lists them too. */
const unsupported = new Set([
  "auth/client-credentials-jwt",
  "auth/enterprise-managed-authorization",
  "auth/wif-jwt-bearer",
  "auth/dpop",
  "auth/dpop-nonce",
]);

const conformance = (/** @type {string[]} */ ...args) => promisify(execFile)("node_modules/.bin/conformance", args);

const listing = await conformance("list", "--client");
const scenarios = [...listing.stdout.matchAll(/- (auth\/\S+) \[(.+)\]/g)];
assert.ok(scenarios.length > unsupported.size, listing.stdout);

describe("conformance", { concurrency: 4 }, () => {
  for (const [, name = "", listed = ""] of scenarios) {
    for (const revision of listed.split(",").slice(-2)) {
      test(`${name} ${revision}`, { skip: unsupported.has(name) }, async () => {
        const era = revision === "extension" ? [] : ["--spec-version", revision];
        const { stdout, stderr } = await conformance(
          "client",
          "--scenario",
          name,
          ...era,
          "--command",
          "node driver.mjs",
        );
        assert.match(stdout + stderr, /Passed: ([1-9]\d*)\/\1, 0 failed, 0 warnings/);
      });
    }
  }
});
