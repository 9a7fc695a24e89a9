// Warnings that stand above every page: old figures must never pass for good news.
import { h } from "../dom.js";
import { capital, duration, moment } from "../format.js";
import { icon } from "./icons.js";
import { prose } from "./states.js";

const banner = (title, text) =>
  h(".banner", icon("warning"), h("span", h("strong", title), " ", prose(text)));

/** `stale` is a live value whose last load failed. */
export function banners(health, stale) {
  if (stale) {
    const title = stale.loadedAt ? `Not updated since ${moment(stale.loadedAt)}.` : "The health is unknown.";
    return banner(title, capital(stale.error.message));
  }
  if (!health || health.heartbeat.ok) return null;
  const silence = duration(Math.floor(health.heartbeat.silent_seconds / 60) * 60);
  return banner(`No heartbeat for ${silence}.`, "Events may not be getting through. Run `factbus doctor`.");
}
