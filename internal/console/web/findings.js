// The checks' findings, and their words marked in the description.

/** @import { Finding } from "./api.js" */
import { dotted, fill, make, part, place } from "./dom.js";

const severities = ["error", "warning", "note"];

/**
 * @param {Finding[]} findings
 * @param {string} description the text that their words are in
 */
export function listFindings(findings, description) {
  const items = findings
    .toSorted((a, b) => severities.indexOf(a.severity) - severities.indexOf(b.severity))
    .map((finding) => item(finding, description));
  fill(
    part("findings"),
    ...items,
    items.length === 0 && make("li", "", make("span", "badge good", "ok"), make("p", "", "The checks find nothing.")),
  );
}

/**
 * @param {Finding} finding
 * @param {string} description
 */
function item(finding, description) {
  const words = finding.words && description.slice(...finding.words);
  const under = finding.profiles && `under ${finding.profiles.join(", ")}`;
  return make(
    "li",
    "",
    make("span", `badge ${finding.severity}`, finding.severity),
    make("p", "rule", words && make("mark", finding.severity, words), dotted(finding.check, under, place(finding))),
    make("p", "", sentence(finding.message), " ", make("span", "soft", sentence(finding.hint))),
  );
}

/**
 * Leaves a tool's name as it is spelled.
 * @param {string} clause
 */
function sentence(clause) {
  return clause.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase()).replace(/[^.?]$/, "$&.");
}

/**
 * Lays the editor's text out behind it, with the findings' words marked. The two
 * must match to the pixel, so here alone invisible characters stay invisible.
 * @param {string} text what the editor holds
 * @param {Finding[]} findings
 * @param {string} description what was checked, which text may have outgrown
 */
export function markWords(text, findings = [], description = "") {
  const shift = text.indexOf(description);
  const spans = shift < 0 ? [] : findings.flatMap(({ words, severity }) => (words ? [{ words, severity }] : []));
  const marks = fill(part("marks"));
  let done = 0;
  for (const { words, severity } of spans.sort((a, b) => a.words[0] - b.words[0])) {
    const start = Math.max(done, shift + words[0]);
    const end = Math.max(done, shift + words[1]);
    marks.append(
      text.slice(done, start),
      Object.assign(make("mark", severity), { textContent: text.slice(start, end) }),
    );
    done = end;
  }
  marks.append(text.slice(done), "\n"); // a last empty line counts in an editor
}
