// The latest calls and refusals, of every profile and server.

/** @import { Call, Latest } from "./api.js" */
import { baseName, dotted, fill, find, make, number, part, plural } from "./dom.js";

/** @type {Record<string, [style: string, words: string]>} */
const standings = {
  deny: ["error", "refused"],
  ask: ["warning", "asks"],
  allow: ["note", "running"],
  ok: ["good", "ok"],
  tool_error: ["warning", "tool error"],
  failed: ["warning", "failed"],
  unknown: ["warning", "no answer"],
};

export class CallList {
  /** @type {Latest | undefined} */
  #latest;
  /** @type {Latest | undefined} */
  #shown;
  #refusals = find("refusals", HTMLInputElement);
  #pause = find("pause", HTMLInputElement);

  constructor() {
    this.#refusals.onchange = this.#pause.onchange = () => this.#draw();
  }

  /** @param {Latest} latest */
  update(latest) {
    this.#latest = latest;
    if (!this.#pause.checked) this.#draw();
  }

  #draw() {
    if (!this.#pause.checked) this.#shown = this.#latest;
    if (!this.#shown) return;
    const { calls, refusals } = this.#shown;
    const rows = (this.#refusals.checked ? refusals : calls).records.map(row);
    const none = this.#refusals.checked
      ? "No call has been refused."
      : "No calls yet. They appear here as they are made.";
    fill(part("totals"), `${plural(calls.total, "call")} since start, ${number(refusals.total)} refused`);
    fill(part("calls"), ...rows, rows.length === 0 && make("li", "empty", none));
  }
}

/** @param {Call} call */
function row(call) {
  const [style, words] = standings[call.outcome ?? call.decision] ?? ["note", call.decision];
  const duration = call.duration_ms && `${call.duration_ms.toLocaleString("en", { maximumFractionDigits: 1 })} ms`;
  const why = call.decision !== "allow" && dotted(call.rule, baseName(call.rule_at ?? ""), call.reason);
  return make(
    "li",
    "",
    make("time", "soft", new Date(call.time).toLocaleTimeString("en-GB")),
    make("span", `badge ${style}`, words),
    make("code", "", make("span", "soft", call.server_label && `${call.server_label}.`), make("bdi", "", call.tool)),
    make("span", "soft why", dotted(call.profile, why, duration)),
    call.arguments_text && make("code", "soft arguments", call.arguments_text),
  );
}
