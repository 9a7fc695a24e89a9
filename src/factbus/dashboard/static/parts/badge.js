// A state as a word with a colour. The word is always there, so the colour is never the only sign.
import { h } from "../dom.js";

const TONES = {
  good: ["healthy", "completed", "recorded", "replayed", "resolved"],
  warn: ["degraded", "pending", "waiting", "unreachable", "expired", "lease ran out", "observed"],
  bad: [
    "failing",
    "dead",
    "failed",
    "refused",
    "given up",
    "exhausted",
    "rejected",
    "conflict",
    "transport",
    "open",
  ],
  info: ["retrying", "running", "acknowledged", "unconfirmed", "shadowed", "paused", "evidence"],
};

export const toneOf = (state) => Object.keys(TONES).find((tone) => TONES[tone].includes(state)) ?? "plain";
export const badge = (state) => h("span.badge", { class: toneOf(state) }, state);
export const tag = (text) => h("span.tag", text);
