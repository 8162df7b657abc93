// A server's tools, allowed beside hidden, each with a tick box for the try-out.

/** @import { Ruling, Server, Subject, Tool } from "./api.js" */
import { getDefinition } from "./api.js";
import { bar, dotted, fill, find, make, messageOf, number, part, place } from "./dom.js";

// A side shows this many rows, and as many more each time that it is asked to.
const pageSize = 100;

/** @typedef {Tool & {summary: string, searchable: string}} Entry */

export class ToolList {
  #filter = find("filter", HTMLInputElement);
  #order = find("order", HTMLSelectElement);
  /** @type {Map<Entry, {item: HTMLElement, box: HTMLInputElement, note: HTMLElement}>} */
  #rows = new Map();
  /** @type {Map<string, Ruling>} */
  #held = new Map();

  /**
   * Takes over the page's lists. A tool stays on the side that the config puts it on.
   * @param {Subject} subject
   * @param {Server} server
   * @param {Set<string>} ticked changed in place
   * @param {() => void} onTick
   */
  constructor(subject, server, ticked, onTick) {
    this.subject = subject;
    this.ticked = ticked;
    this.onTick = onTick;
    this.entries = server.tools.map((tool, i) => {
      const summary = server.summaries[i] ?? "";
      return { ...tool, summary, searchable: [tool.name, summary, tool.effect, tool.rule].join(" ").toLowerCase() };
    });
    this.largest = this.entries.reduce((most, tool) => Math.max(most, tool.tokens), 0);
    this.#filter.oninput = this.#order.onchange = () => this.#draw();
    part("tick").onclick = () => this.#tick(this.#matching(), true);
    part("untick").onclick = () => this.#tick(this.#matching(), false);
    this.#draw();
  }

  /** @param {Ruling[]} held the ticked tools that would still be hidden */
  hold(held) {
    this.#held = new Map(held.map((ruling) => [ruling.name, ruling]));
    this.#mark();
  }

  #matching() {
    const words = this.#filter.value.toLowerCase().split(/\s+/);
    const matching = this.entries.filter((tool) => words.every((word) => tool.searchable.includes(word)));
    return this.#order.value === "tokens" ? matching.sort((a, b) => b.tokens - a.tokens) : matching;
  }

  #draw() {
    const matching = this.#matching();
    const filtered = matching.length < this.entries.length;
    fill(part("tick"), filtered ? "Tick these" : "Tick all");
    fill(part("untick"), filtered ? "Untick these" : "Untick all");
    this.#rows.clear();
    for (const title of ["Allowed", "Hidden"]) {
      const id = title.toLowerCase();
      const belongs = (/** @type {Entry} */ tool) => tool.allowed === (id === "allowed");
      const tools = matching.filter(belongs);
      const total = number(this.entries.filter(belongs).length);
      fill(
        part(`${id}-title`),
        `${title} `,
        make("span", "soft", filtered ? `${number(tools.length)} of ${total}` : total),
      );
      this.#append(fill(part(id), tools.length === 0 && make("li", "empty", "None")), tools);
    }
  }

  /**
   * @param {HTMLElement} list
   * @param {Entry[]} tools
   */
  #append(list, tools) {
    list.append(...tools.slice(0, pageSize).map((tool) => this.#row(tool)));
    this.#mark();
    const rest = tools.slice(pageSize);
    if (rest.length === 0) return;
    const button = make("button", "", `Show more (${number(rest.length)} left)`);
    const more = list.appendChild(make("li", "empty", button));
    button.onclick = () => {
      this.#append(list, rest);
      more.nextElementSibling?.querySelector("input")?.focus();
      more.remove();
    };
  }

  /** @param {Entry} tool */
  #row(tool) {
    const box = Object.assign(make("input", ""), { type: "checkbox", ariaLabel: `Allow ${tool.name}` });
    box.onchange = () => this.#tick([tool], box.checked);
    const name = make("button", "name", tool.name);
    name.onclick = () => this.#open(tool);
    const note = make("p", "note");
    const item = make(
      "li",
      "",
      box,
      make(
        "p",
        "head",
        name,
        make("span", `effect ${tool.effect}`, tool.effect),
        tool.decision === "ask" && make("span", "badge warning", "asks"),
      ),
      make("p", "tokens", bar(tool.tokens / this.largest), number(tool.tokens), make("span", "spoken", " tokens")),
      make("p", "detail", make("span", "summary", tool.summary), make("span", "rule", dotted(tool.rule, place(tool)))),
      note,
    );
    this.#rows.set(tool, { item, box, note });
    return item;
  }

  /**
   * @param {Entry[]} tools
   * @param {boolean} on
   */
  #tick(tools, on) {
    for (const { name } of tools) {
      if (on) this.ticked.add(name);
      else this.ticked.delete(name);
    }
    this.#mark();
    this.onTick();
  }

  // Rows are changed and not redrawn, which would take the keyboard's focus away.
  #mark() {
    for (const [tool, { item, box, note }] of this.#rows) {
      box.checked = this.ticked.has(tool.name);
      item.classList.toggle("changed", box.checked !== tool.allowed);
      const held = box.checked && this.#held.get(tool.name);
      fill(note, held && `Still hidden by ${dotted(held.rule, place(held))}: ${held.reason}.`);
    }
  }

  /** @param {Entry} tool */
  async #open(tool) {
    const standing = tool.allowed ? "Allowed" : "Hidden";
    fill(part("tool-title"), make("code", "", tool.name));
    fill(
      part("tool-why"),
      `${standing} (${dotted(tool.rule, place(tool))}): ${tool.reason}. Its effect is ${tool.effect}: ${tool.effect_reason}.`,
    );
    const text = make("span", "", "Loading…"); // a late answer fills this, not the next tool's
    fill(part("definition"), text);
    find("tool", HTMLDialogElement).showModal();
    fill(text, await getDefinition(this.subject, tool.name).then((found) => found.definition, messageOf));
  }
}
