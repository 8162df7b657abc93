import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { test } from "node:test";
import { open, serve } from "./rig.mjs";

/** @param {object[]} tools */
const catalog = (tools) => JSON.stringify({ tools });

test("it needs the token, and keeps it out of the address", async (t) => {
  const { link } = await serve(t, ["demo", "--serve"]);
  const [bare, token] = link.split("#token=");
  const { page, shows } = await open(t, bare);
  await page.getByLabel("Admin token").fill("wrong");
  await page.keyboard.press("Enter");
  await shows("[role=alert]", "missing or wrong");
  assert.doesNotMatch(await page.content(), /contact/);

  await page.getByLabel("Admin token").fill(token);
  await page.keyboard.press("Enter");
  await shows("#allowed", "search_contacts");

  const linked = await open(t, link);
  await linked.shows("#allowed", "search_contacts");
  assert.equal(linked.page.url(), bare);
  await linked.page.reload();
  await linked.shows("#allowed", "search_contacts");
});

test("the demo shows its scope, its calls and a try-out", async (t) => {
  const { link, printed } = await serve(t, ["demo", "--serve"]);
  const { page, shows, fitsAPhone } = await open(t, link);
  await shows("#prompt", /^MCP server "crm", with the tools crm__get_company, .*\nRead-only CRM/);
  await shows("#hidden li", /delete_contact.*destructive.*allowed_tools · demo.yaml:7/);
  await shows("#findings", "find nothing");
  assert.deepEqual([await page.locator("#allowed li").count(), await page.locator("#hidden li").count()], [4, 7]);

  execSync(printed.match(/curl .*/)?.[0] ?? "false");
  await shows("#calls li", /ok.*search_contacts/);
  await shows("#calls li", /refused.*delete_contact.*allowed_tools/);
  await page.getByLabel("Refusals only").check();
  assert.equal(await page.locator("#calls li").count(), 1);
  await page.getByLabel("Refusals only").uncheck();

  await page.getByLabel("Allow delete_contact").focus();
  await page.keyboard.press("Space");
  await shows("#cost .tried", "5 tools");
  await shows("#marks mark", /^Read-only$/);
  await shows("#findings li", "contradiction");
  assert.equal(await page.locator(":focus").getAttribute("aria-label"), "Allow delete_contact");
  if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT });
  await page.getByRole("button", { name: "Copy" }).click();
  await shows("#copy", "Copied");
  assert.match(await page.evaluate("navigator.clipboard.readText()"), /allowed_tools:\n +- delete_contact\n/);
  await fitsAPhone();

  await page.getByRole("button", { name: "Try it" }).click();
  await shows("#findings", "find nothing");
  await page.getByRole("button", { name: "Untick all" }).click();
  await shows("#yaml", "allowed_tools: none");
  await page.getByRole("button", { name: "Reset" }).click();
  await page.locator("#draft").waitFor({ state: "hidden" });
  await page.getByRole("textbox", { name: "Description" }).fill(" 📇 CRM. Searches and deletes contacts.");
  await shows("#marks mark", /^deletes/);
});

test("a server's text stays text", async (t) => {
  const markup = `<img src=x onerror="document.title='ran'"><script>document.title='ran'</script>`;
  const { link } = await serve(t, ["serve"], {
    "tamis.yaml": `servers: {odd: {catalog: odd.json, server_description: ${JSON.stringify(markup)}}}`,
    "odd.json": catalog([
      { name: markup, description: `Safe\u202e\u{e0041}${markup}` },
      { name: "w".repeat(120), description: "w".repeat(5000) },
    ]),
  });
  const { page, shows, fitsAPhone } = await open(t, link);
  await shows("#allowed .summary", `SafeU+202EU+E0041${markup}`);
  await shows("#prompt", markup);
  await shows("#findings", "suspicious-text");
  await page.getByRole("button", { name: markup }).click();
  await shows("#definition", "<script>");
  assert.equal(await page.locator("main img, main script, dialog img, dialog script").count(), 0);
  assert.notEqual(await page.title(), "ran");
  await fitsAPhone();
});

test("it bears 10,000 tools, servers that fail, and a reload", async (t) => {
  /** @param {string} denied */
  const config = (denied) => `
servers:
  big: {catalog: big.json, allowed_tools: ["get_*"], denied_tools: [${denied}]}
  closed: {catalog: small.json, denied_tools: [get_notes]}
  down: {command: no-such-command}
profiles:
  support: {keys: ["sha256:${"0".repeat(64)}"], servers: {big: {allowed_tools: [get_row_2]}}}`;
  const { link, write, child } = await serve(t, ["serve"], {
    "tamis.yaml": config("get_row_9998"),
    "big.json": catalog(Array.from({ length: 10_000 }, (_, i) => ({ name: `${i % 2 ? "set" : "get"}_row_${i}` }))),
    "small.json": catalog([{ name: "get_note" }]),
  });
  const { page, shows } = await open(t, link);
  await shows("#allowed-title", "4,999");
  assert.equal(await page.getByRole("checkbox", { name: /^Allow/ }).count(), 200);
  await page.locator("#hidden").getByRole("button", { name: "Show more" }).click();
  assert.equal(await page.getByRole("checkbox", { name: /^Allow/ }).count(), 300);

  await page.keyboard.press("/");
  await page.keyboard.type("row_999");
  await shows("#allowed-title", "4 of 4,999");
  write("tamis.yaml", config("get_row_9998, get_row_9996"));
  child.kill("SIGHUP");
  await shows("#allowed-title", "3 of 4,998");

  await page.getByLabel("Profile").selectOption("support");
  await shows("#allowed-title", "0 of 1");
  await page.getByRole("button", { name: "Tick these", exact: true }).click();
  await shows("#hidden li", /get_row_9998.*Still hidden by denied_tools · tamis.yaml:3/);
  await shows("#hidden li", /set_row_9999.*a profile can only narrow/);

  await page.getByLabel("Profile").selectOption("");
  await page.getByLabel("Server", { exact: true }).selectOption("closed");
  await shows("#notice", /closed is closed.*did you mean "get_note"/);
  await page.getByLabel("Server", { exact: true }).selectOption("down");
  await shows("#notice", "Cannot list the tools of down");
  child.kill("SIGTERM");
  await shows("#connection", "does not answer");
});
