// One server under one profile: what is in force, and the try-out on top of it.

/** @import { Draft, Outline, Server, Subject, Trial } from "./api.js" */
import { tryDraft } from "./api.js";
import { bar, baseName, dotted, fill, find, make, messageOf, number, part, plural } from "./dom.js";
import { listFindings, markWords } from "./findings.js";
import { ToolList } from "./tools.js";

export class ScopeView {
  #editor = find("description", HTMLTextAreaElement);
  /** @type {Trial | undefined} */
  #trial;
  #asking = false;
  #outdated = false;

  /**
   * Takes over the page's panels until signal is aborted.
   * @param {{outline: Outline, subject: Subject, server: Server, signal: AbortSignal}} shown
   * @param {Draft} draft a try-out to start from
   */
  constructor(shown, draft) {
    const { outline, subject, server } = shown;
    this.shown = shown;
    this.allowed = server.tools.filter((tool) => tool.allowed).map((tool) => tool.name);
    const published = new Set(server.tools.map((tool) => tool.name));
    this.ticked = new Set(draft.tools?.filter((name) => published.has(name)) ?? this.allowed);
    this.tools = new ToolList(subject, server, this.ticked, () => this.#try());

    this.#editor.value = server.server_description;
    this.described = this.#editor.value; // with an editor's line endings
    this.#editor.value = draft.server_description ?? this.described;
    this.#editor.oninput = () => this.#try();
    part("reset").onclick = () => this.#reset();
    part("copy").onclick = () => this.#copy();

    for (const id of /** @type {const} */ (["prompt", "instructions"])) {
      fill(part(id), server[id] || make("span", "soft", "Nothing"));
    }
    fill(
      part("where"),
      outline.format === "tamis"
        ? "Nothing is saved. Merge these keys into your config, and reload Tamis."
        : `Nothing is saved. These keys are for a tamis.yaml, which tamis init makes from ${baseName(outline.file)}.`,
    );
    fill(part("findings"), make("li", "empty", "Checking…"));
    part("suggested").hidden = part("draft").hidden = part("trying").hidden = true;
    this.#drawCost();
    this.#try();
  }

  /** @returns {Draft} what differs from the config */
  draft() {
    const sameTools = this.ticked.size === this.allowed.length && this.allowed.every((name) => this.ticked.has(name));
    return {
      ...(this.#editor.value.trim() !== this.described && { server_description: this.#editor.value }),
      ...(!sameTools && { tools: [...this.ticked] }),
    };
  }

  #reset() {
    this.ticked.clear();
    for (const name of this.allowed) this.ticked.add(name);
    this.tools.hold([]);
    this.#describe(this.described);
  }

  /** @param {string} description */
  #describe(description) {
    this.#editor.value = description;
    this.#editor.focus({ preventScroll: true }); // the button that had the focus is about to go
    this.#try();
  }

  // One request is under way at a time, and the next takes in all that has changed meanwhile.
  async #try() {
    const { subject, signal } = this.shown;
    markWords(this.#editor.value, this.#trial?.findings, this.#trial?.server_description);
    this.#outdated = true;
    if (this.#asking) return;
    this.#asking = true;
    part("signed-in").ariaBusy = "true";
    while (this.#outdated && !signal.aborted) {
      this.#outdated = false;
      const answer = await tryDraft(subject, this.draft(), signal).catch(messageOf);
      if (signal.aborted) return;
      if (typeof answer === "string") this.#drawFailure(answer);
      else this.#draw(answer);
    }
    this.#asking = false;
    part("signed-in").ariaBusy = "false";
  }

  /** @param {Trial} trial */
  #draw(trial) {
    this.#trial = trial;
    this.tools.hold(trial.held);
    listFindings(trial.findings, trial.server_description);
    markWords(this.#editor.value, trial.findings, trial.server_description);
    this.#drawCost();

    const suggestion = trial.findings.find((finding) => finding.suggestion)?.suggestion ?? "";
    part("suggested").hidden = !suggestion;
    fill(part("suggestion"), suggestion);
    part("accept").onclick = () => this.#describe(suggestion);

    part("draft").hidden = part("trying").hidden = !trial.yaml;
    fill(part("yaml"), trial.yaml);
    fill(part("copy"), "Copy");
    const counts = ["error", "warning"].map((severity) => {
      const n = trial.findings.filter((finding) => finding.severity === severity).length;
      return n > 0 && plural(n, severity);
    });
    const held = trial.held.length > 0 && `${number(trial.held.length)} ticked but still hidden`;
    fill(
      part("outcome"),
      make("strong", "", "Try-out "),
      dotted(plural(trial.visible, "tool"), plural(trial.tokens, "token"), ...counts, held),
    );
  }

  /** @param {string} message */
  #drawFailure(message) {
    this.#trial = undefined;
    this.#drawCost();
    part("draft").hidden = part("suggested").hidden = true;
    part("trying").hidden = false;
    fill(part("findings"), make("li", "empty", "Not checked."));
    fill(part("outcome"), `Not checked: ${message}`);
  }

  #drawCost() {
    const { server } = this.shown;
    const trial = this.#trial?.yaml ? this.#trial : undefined;
    const most = Math.max(server.tokens_all, server.tokens_allowed, trial?.tokens ?? 0);
    /** @type {(style: string, title: string, tools: number, tokens: number) => HTMLElement} */
    const row = (style, title, tools, tokens) =>
      make(
        "div",
        style,
        make("dt", "", title),
        make("dd", "", bar(tokens / most)),
        make("dd", "soft", plural(tools, "tool")),
        make("dd", "", plural(tokens, "token")),
      );
    fill(
      part("cost"),
      row("published", "Published", server.tools.length, server.tokens_all),
      row("in-force", "In force", this.allowed.length, server.tokens_allowed),
      // The row is always there, so that a first tick does not move the list from under the pointer.
      trial
        ? row("tried", "Try-out", trial.visible, trial.tokens)
        : make("div", "soft", make("dt", "", "Try-out"), make("dd", "", "Tick or untick a tool")),
    );
    const saved = Math.floor(100 * (1 - server.tokens_allowed / server.tokens_all));
    const when = server.deferred ? "deferred until a search finds them" : saved > 0 && `${saved}% fewer tokens a turn`;
    fill(part("saving"), dotted(when, "o200k counts"));
  }

  async #copy() {
    try {
      await navigator.clipboard.writeText(this.#trial?.yaml ?? "");
      fill(part("copy"), "Copied");
    } catch {
      // A page has no clipboard over plain HTTP from another machine.
      part("yaml").textContent = this.#trial?.yaml ?? "";
      getSelection()?.selectAllChildren(part("yaml"));
      fill(part("copy"), "Selected: now copy");
    }
  }
}
