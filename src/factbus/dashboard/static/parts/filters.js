// Controls whose values live in the address, so that every view can be linked to.
import { h } from "../dom.js";
import { refine } from "../navigation.js";
import { icon } from "./icons.js";

export const RANGES = {
  "1h": "Last hour",
  "24h": "Last 24 hours",
  "7d": "Last 7 days",
  "30d": "Last 30 days",
};

export const named = (values) => Object.fromEntries(values.map((value) => [value, value]));

/** `options` maps values to labels. A value that only the address holds is offered too. */
export function choice(label, name, chosen = "", options = {}) {
  const all = Object.entries(Object.hasOwn(options, chosen) ? options : { ...options, [chosen]: chosen });
  const select = h(
    "select",
    { "aria-label": label, onchange: (event) => refine({ [name]: event.target.value }) },
    all.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );
  return h("span.choice", select, icon("down"));
}

/** It calls `typed` at each key, and `entered` on Enter. */
export function searchBox(label, value, { typed, entered }) {
  const input = h("input", {
    type: "search",
    "aria-label": label,
    placeholder: label,
    value: value ?? "",
    spellcheck: "false",
    oninput: (event) => typed?.(event.target.value),
    onkeydown: (event) => event.key === "Enter" && entered?.(event.target.value.trim()),
  });
  return h("label.search", icon("search"), input, h("kbd", "/"));
}
