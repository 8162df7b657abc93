// The console's HTTP API, and the admin token that it needs.

/**
 * @typedef {{profile: string, server: string}} Subject
 * @typedef {{revision: string, file: string, format: string, profiles: {name: string, servers: string[]}[]}} Outline
 * @typedef {{file?: string, line?: number}} Place
 * @typedef {Place & {name: string, rule: string, reason: string}} Ruling
 * @typedef {Ruling & {allowed: boolean, decision: string, tokens: number, effect: string, effect_reason: string}} Tool
 *
 * @typedef {object} Server
 * @property {string} server_description
 * @property {number} tokens_all
 * @property {number} tokens_allowed
 * @property {Tool[]} tools
 * @property {string[]} summaries
 * @property {string} prompt
 * @property {string} instructions
 * @property {boolean} deferred
 * @property {string} [closed]
 *
 * @typedef {{server_description?: string, tools?: string[]}} Draft
 * @typedef {Place & {check: string, severity: string, message: string, hint: string,
 *   profiles?: string[], words?: [number, number], suggestion?: string}} Finding
 * @typedef {{server_description: string, visible: number, tokens: number, held: Ruling[], findings: Finding[], yaml: string}} Trial
 *
 * @typedef {{time: string, profile: string, server_label: string, tool: string, decision: string, rule?: string,
 *   rule_at?: string, reason?: string, arguments_text?: string, outcome?: string, duration_ms?: number}} Call
 * @typedef {Record<"calls" | "refusals", {total: number, records: Call[]}>} Latest
 * @typedef {{revision: string, cursor: string, latest?: Latest}} Activity
 */

const tokenKey = "tamis-admin-token";

/** The token was missing or wrong. */
export class Rejected extends Error {}

/** @param {string} token kept for this tab alone */
export function keepToken(token) {
  sessionStorage.setItem(tokenKey, token.trim());
}

export function hasToken() {
  return sessionStorage.getItem(tokenKey) !== null;
}

/**
 * @template T
 * @param {string} path
 * @param {Record<string, string>} query
 * @param {RequestInit} init
 * @returns {Promise<T>}
 */
async function request(path, query, init = {}) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem(tokenKey)}` };
  const response = await fetch(`console/api/${path}?${new URLSearchParams(query)}`, { ...init, headers });
  const body = await response.json();
  if (!response.ok) {
    throw response.status === 401 ? new Rejected(body.error) : new Error(body.error);
  }
  return body;
}

/** @type {() => Promise<Outline>} */
export const getOutline = () => request("config", {});

/** @type {(subject: Subject, signal: AbortSignal) => Promise<Server>} */
export const getServer = (subject, signal) => request("server", subject, { signal });

/** @type {(subject: Subject, tool: string) => Promise<{definition: string}>} */
export const getDefinition = (subject, tool) => request("definition", { ...subject, tool });

/** @type {(subject: Subject, draft: Draft, signal: AbortSignal) => Promise<Trial>} */
export const tryDraft = (subject, draft, signal) =>
  request("try", subject, { method: "POST", body: JSON.stringify(draft), signal });

/** @type {(after: string) => Promise<Activity>} */
export const getActivity = (after) => request("calls", { after }, { signal: AbortSignal.timeout(10_000) });
