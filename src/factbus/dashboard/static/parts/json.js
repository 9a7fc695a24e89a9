// Shows a JSON value as coloured text.
import { h } from "../dom.js";
import { count } from "../format.js";
import { icon } from "./icons.js";
import { toast } from "./toast.js";

const MOST_SHOWN = 50_000;
const TOKENS = /("(?:[^"\\]|\\.)*":?|-?\d[\d.eE+-]*|true|false|null)/;
// These are invisible or reorder the text around them, so they are spelled out.
const STEERING = /[\u007f-\u009f\u200b-\u200f\u2028-\u202e\u2066-\u2069]/g;

const textOf = (value) => JSON.stringify(value, null, 2);
const spelled = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
const kindOf = (token) => (token.endsWith(":") ? "key" : token.startsWith('"') ? "string" : "literal");

export function json(value) {
  const text = textOf(value).replace(STEERING, spelled);
  if (text.length > MOST_SHOWN) {
    const rest = `… and ${count(text.length - MOST_SHOWN)} more characters. Copy gives them all.`;
    return h("pre.json", { tabindex: 0 }, text.slice(0, MOST_SHOWN), h("em", `\n${rest}`));
  }
  const parts = text
    .split(TOKENS)
    .map((part, n) => (n % 2 ? h("span", { class: kindOf(part) }, part) : part));
  return h("pre.json", { tabindex: 0 }, parts);
}

export function copyButton(value) {
  const copy = () =>
    navigator.clipboard.writeText(textOf(value)).then(
      () => toast("Copied."),
      (error) => toast(error.message, "bad"),
    );
  return h("button.small", { onclick: copy }, icon("copy"), "Copy");
}
