// Signs in, follows the address and the gateway's config, and polls for calls.

/** @import { Outline, Subject } from "./api.js" */
import { getActivity, getOutline, getServer, hasToken, keepToken, Rejected } from "./api.js";
import { CallList } from "./calls.js";
import { baseName, fill, find, make, messageOf, part } from "./dom.js";
import { ScopeView } from "./scope.js";

const pollMs = 1000;
const retryMs = 5000;

const profiles = find("profile", HTMLSelectElement);
const servers = find("server", HTMLSelectElement);
const calls = new CallList();

/** @type {Outline | undefined} */
let outline;
/** @type {ScopeView | undefined} */
let view;
let showing = new AbortController();
let cursor = "";

/** Moves a token out of the address, and so out of the history and of shared links. */
function takeToken() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const token = fragment.get("token");
  if (token === null) return;
  keepToken(token);
  fragment.delete("token");
  history.replaceState(null, "", fragment.size > 0 ? `#${fragment}` : location.pathname);
  part("sign-in").hidden = true;
}

/** @param {string} problem */
function askForToken(problem) {
  showing.abort();
  outline = undefined;
  part("signed-in").hidden = part("choice").hidden = true;
  part("sign-in").hidden = false;
  fill(part("rejected"), problem);
  part("token").focus();
}

/**
 * Returns what the address names, or else the first that there is, and sets the menus to it.
 * @param {Outline} outline
 * @returns {Subject}
 */
function choose(outline) {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const profile = outline.profiles.find(({ name }) => name === fragment.get("profile")) ?? outline.profiles[0];
  const labels = profile?.servers ?? [];
  fill(
    profiles,
    ...outline.profiles.map(({ name }) => new Option(name || "(none)", name, false, name === profile?.name)),
  );
  fill(servers, ...labels.map((label) => new Option(label, label, false, label === fragment.get("server"))));
  return { profile: profiles.value, server: servers.value };
}

/**
 * @param {string} text
 * @param {{style?: string, alone?: boolean}} how alone hides the server's panels
 */
function notify(text, { style = "", alone = false } = {}) {
  fill(part("notice"), text).className = style;
  part("signed-in").classList.toggle("no-server", alone);
  part("signed-in").ariaBusy = "false";
}

/** Shows the chosen server. A try-out outlives a reload, but not a change of server or profile. */
async function show() {
  if (!outline) return;
  showing.abort();
  showing = new AbortController();
  const shown = { outline, subject: choose(outline), signal: showing.signal };
  const { profile, server: label } = shown.subject;
  document.title = `${label} Tamis console`.trim();
  if (view?.shown.subject.profile !== profile || view.shown.subject.server !== label) {
    view = undefined;
    notify(
      label
        ? `Listing the tools of ${label}…`
        : `${profile ? "This profile reaches no server" : "No server is configured"}.`,
      { alone: true },
    );
  }
  if (!label) return;
  try {
    const server = await getServer(shown.subject, shown.signal);
    notify(server.closed ? `${label} is closed, so it shows no tools: ${server.closed}` : "", { style: "error" });
    view = new ScopeView({ ...shown, server }, view?.draft() ?? {});
  } catch (error) {
    if (shown.signal.aborted) return;
    notify(`Cannot list the tools of ${label}: ${messageOf(error)}. The console keeps trying.`, {
      style: "error",
      alone: true,
    });
    setTimeout(() => shown.signal.aborted || show(), retryMs);
  }
}

/**
 * @param {string} style
 * @param {string} text
 */
function showConnection(style, text) {
  // A screen reader would announce each replacement.
  if (part("connection").textContent !== text) fill(part("connection"), make("span", `dot ${style}`), text);
}

async function poll() {
  if (!part("sign-in").hidden) return;
  try {
    const activity = await getActivity(cursor);
    cursor = activity.cursor;
    if (activity.latest) calls.update(activity.latest);
    if (activity.revision !== outline?.revision) {
      outline = await getOutline();
      part("signed-in").hidden = part("choice").hidden = false;
      show();
    }
    showConnection("good", outline.file ? `Following ${baseName(outline.file)}` : "Connected");
  } catch (error) {
    showConnection("error", error instanceof Rejected ? "Signed out" : "Tamis does not answer; retrying");
    if (error instanceof Rejected) askForToken(error.message);
  }
}

profiles.onchange = servers.onchange = () => {
  location.hash = String(new URLSearchParams({ profile: profiles.value, server: servers.value }));
};
part("refresh").onclick = show;
part("close").onclick = () => find("tool", HTMLDialogElement).close();
part("sign-in").onsubmit = (event) => {
  event.preventDefault();
  keepToken(find("token", HTMLInputElement).value);
  find("sign-in", HTMLFormElement).reset();
  part("sign-in").hidden = true;
  poll();
};
addEventListener("hashchange", () => {
  takeToken();
  show();
});
addEventListener("keydown", (event) => {
  const typing =
    event.target instanceof Element && event.target.matches("textarea, select, input:not([type=checkbox])");
  if (event.key !== "/" || typing) return;
  event.preventDefault();
  part("filter").focus();
});

takeToken();
if (!hasToken()) askForToken("");
for (;;) {
  if (!document.hidden) await poll();
  await new Promise((resume) => setTimeout(resume, pollMs));
}
