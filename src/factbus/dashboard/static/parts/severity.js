// An incident's severity, from 1 to 5.
import { h } from "../dom.js";

export function severity(level) {
  const tone = level >= 4 ? "bad" : level === 3 ? "warn" : "info";
  const pips = [1, 2, 3, 4, 5].map((step) => h("i", { class: step <= level && "lit" }));
  return h("span.severity", { class: tone, title: `Severity ${level} of 5` }, pips, h("b", level));
}
