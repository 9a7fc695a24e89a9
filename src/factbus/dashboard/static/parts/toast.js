// A short notice in the corner.
import { h } from "../dom.js";
import { capital } from "../format.js";
import { prose } from "./states.js";

export function toast(text, tone = "good") {
  const notice = h(".toast", { class: tone, onclick: () => notice.remove() }, prose(capital(text)));
  document.getElementById("toasts").append(notice);
  setTimeout(() => notice.remove(), tone === "bad" ? 15_000 : 4000);
}
