// Starts tamis and opens pages onto its console.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { chromium } from "playwright-core";

/** @import { TestContext } from "node:test" */

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--disable-gpu", "--disable-quic"], // beside Playwright's own, which stop background networking
});
after(() => browser.close());

/**
 * Runs a command that serves, in a folder of its own, until the test ends.
 * @param {TestContext} t
 * @param {string[]} command
 * @param {Record<string, string>} files
 */
export async function serve(t, command, files = {}) {
  const cwd = mkdtempSync(join(tmpdir(), "tamis-console-"));
  /** @type {(name: string, text: string) => void} */
  const write = (name, text) => writeFileSync(join(cwd, name), text);
  for (const [name, text] of Object.entries(files)) write(name, text);

  const child = spawn(process.env.TAMIS ?? "tamis", [...command, "--listen", "127.0.0.1:0"], {
    cwd,
    env: { TAMIS_STATE_DIR: cwd },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const closed = once(child, "close");
  t.after(async () => {
    child.kill("SIGKILL");
    await closed;
    rmSync(cwd, { recursive: true });
  });
  let printed = "";
  /** @type {string} */
  const link = await new Promise((resolve, reject) => {
    child.stderr.on("data", (chunk) => {
      printed += chunk;
      const found = printed.match(/(http\S+#token=\w+)\n/);
      if (found) resolve(found[1]);
    });
    closed.then(() => reject(new Error(`tamis printed no link:\n${printed}`)), reject);
  });
  return { link, printed, write, child };
}

/**
 * Opens a page. The test fails if a script throws, breaks the content policy or leaves the origin.
 * @param {TestContext} t
 * @param {string} link
 */
export async function open(t, link) {
  const page = await browser.newPage({
    viewport: { width: 1360, height: 1000 },
    permissions: ["clipboard-read", "clipboard-write"],
  });
  page.setDefaultTimeout(20_000);
  /** @type {string[]} */
  const faults = [];
  page.on("pageerror", (error) => faults.push(String(error)));
  page.on(
    "console",
    (message) =>
      message.type() === "error" && !message.text().startsWith("Failed to load") && faults.push(message.text()),
  );
  page.on("request", (request) => new URL(request.url()).origin === new URL(link).origin || faults.push(request.url()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(link);

  /** @type {(selector: string, hasText: string | RegExp) => Promise<void>} */
  const shows = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();

  async function fitsAPhone() {
    await page.setViewportSize({ width: 360, height: 740 });
    const wide = await page
      .locator("html, .panel, pre, ul, ol")
      .evaluateAll((all) => all.filter((e) => e.scrollWidth > e.clientWidth).map((e) => e.id || e.tagName));
    assert.deepEqual(wide, []);
  }
  return { page, shows, fitsAPhone };
}
