// Builds the page from text. No string is ever read as markup.

/** @import { Place } from "./api.js" */
/** @typedef {Node | string | false | undefined} Child */

// What a model would read where a person sees nothing, less tabs and line breaks.
const invisible = /((?![\t\n\r])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}])/u;

// Past this many in one text, invisible characters are spelled out without an element each.
const maxBadges = 200;

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function find(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new TypeError(`the page has no ${type.name} #${id}`);
  return element;
}

/** @param {string} id */
export const part = (id) => find(id, HTMLElement);

/**
 * Replaces an element's children. Strings become text, with invisible characters shown.
 * @template {HTMLElement} T
 * @param {T} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children) {
    if (child) element.append(typeof child === "string" ? revealed(child) : child);
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string} className
 * @param {Child[]} children
 */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  return fill(element, ...children);
}

/** @param {string} text */
function revealed(text) {
  const fragment = new DocumentFragment();
  const pieces = text.split(invisible); // the odd ones are the invisible characters
  for (const [i, piece] of pieces.slice(0, 2 * maxBadges).entries()) {
    if (piece) fragment.append(i % 2 ? make("span", "invisible", codePoint(piece)) : piece);
  }
  const rest = pieces.slice(2 * maxBadges).map((piece, i) => (i % 2 ? `<${codePoint(piece)}>` : piece));
  fragment.append(rest.join(""));
  return fragment;
}

/** @param {string} character */
function codePoint(character) {
  return `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
}

/** @param {number} share from 0 to 1 */
export function bar(share) {
  const element = make("span", "bar");
  element.style.setProperty("--share", String(share || 0));
  return element;
}

/** @param {number} n */
export const number = (n) => n.toLocaleString("en");

/** @type {(n: number, noun: string) => string} */
export const plural = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {string} path */
export const baseName = (path) => path.replace(/.*[\\/]/, "");

/** @param {Place} at */
export const place = (at) => [baseName(at.file ?? ""), at.line].filter(Boolean).join(":");

/** @param {unknown[]} parts */
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
