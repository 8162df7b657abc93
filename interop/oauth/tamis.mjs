// The tamis binary, used as a person would use it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";

/** A folder with a tamis.yaml and a state folder, and the processes started in it. */
export class Workspace {
  dir = fs.mkdtempSync(path.join(os.tmpdir(), "tamis-oauth-"));
  /** What every process has written to standard error. */
  log = "";
  /** @type {(() => Promise<unknown>)[]} */
  #stops = [];

  /** @param {object} config */
  constructor(config) {
    fs.writeFileSync(path.join(this.dir, "tamis.yaml"), JSON.stringify(config));
  }

  /** @param {string[]} args */
  #start(args) {
    const child = spawn(process.env.TAMIS ?? "tamis", [...args, "--state-dir", "state", "--log-level", "debug"], {
      cwd: this.dir,
      env: {},
    });
    const exited = once(child, "close");
    this.#stops.push(() => {
      child.kill();
      return exited;
    });
    let said = "";
    /** @type {Promise<string | undefined>} the first URL on standard error */
    const url = new Promise((resolve) => {
      child.stderr.on("data", (text) => {
        this.log += text;
        said += text;
        const found = /(http:\/\/[^\s"]+)[\s"]/.exec(said);
        if (found) resolve(found[1]);
      });
      child.on("close", () => resolve(undefined));
    });
    return { child, url, exited, said: () => said };
  }

  /**
   * Runs tamis login, has browse open the URL that it prints, and returns all that it said.
   * @param {string[]} args
   * @param {(url: string) => Promise<unknown>} browse
   */
  async login(args, browse) {
    const { url, exited, said } = this.#start(["login", ...args]);
    const page = await url;
    if (page && said().startsWith("To sign in")) await browse(page);
    const [status] = await exited;
    if (status !== 0) throw new Error(said());
    return said();
  }

  /** Starts tamis serve, and returns its origin. */
  async serve() {
    const { url, said } = this.#start(["serve", "--listen", "127.0.0.1:0"]);
    const listening = await url;
    if (!listening) throw new Error(said());
    return new URL(listening).origin;
  }

  /**
   * Starts tamis stdio, and returns a function that calls a tool through it and
   * returns the result's text. Calls must not overlap.
   * @param {string} label
   */
  stdio(label) {
    const { child, said } = this.#start(["stdio", "--server", label]);
    const lines = readline.createInterface(child.stdout)[Symbol.asyncIterator]();
    const _meta = {
      "io.modelcontextprotocol/protocolVersion": "2026-07-28",
      "io.modelcontextprotocol/clientCapabilities": {},
    };
    let id = 0;
    return async (/** @type {string} */ name) => {
      child.stdin.write(
        `${JSON.stringify({ jsonrpc: "2.0", id: ++id, method: "tools/call", params: { name, arguments: {}, _meta } })}\n`,
      );
      const line = await lines.next();
      if (line.done) throw new Error(said());
      const { result, error } = JSON.parse(line.value);
      if (error || result.isError) throw new Error(error?.message ?? result.content[0].text);
      return String(result.content[0].text);
    };
  }

  async close() {
    await Promise.all(this.#stops.map((stop) => stop()));
    fs.rmSync(this.dir, { recursive: true });
  }
}
