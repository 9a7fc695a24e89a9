// Lets a page move to another address or ask for a redraw, without knowing who draws.
import { url } from "./links.js";

const announce = (name) => dispatchEvent(new Event(name));

export const currentQuery = () => Object.fromEntries(new URLSearchParams(location.search));
export const redraw = () => announce("factbus:redraw");
export const reload = () => announce("factbus:reload");

export function go(address) {
  history.pushState(null, "", address);
  announce("factbus:moved");
}

/** Changes filters that the server applies. Paging starts over. */
export const refine = (changes) => go(url(location.pathname, { ...currentQuery(), cursor: "", ...changes }));

/** Changes filters that the page applies by itself, with no load and no step in the history. */
export function adjust(changes) {
  history.replaceState(null, "", url(location.pathname, { ...currentQuery(), ...changes }));
  redraw();
}

/** Follows a plain click on a link, or anywhere on a row that has one, without a page load. */
export function followClick(event) {
  if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
  const control = event.target.closest("a, button, input, label");
  const row = !control && getSelection().isCollapsed && event.target.closest("tbody tr");
  const link = row ? row.querySelector("a.lead") : control;
  const address = link?.getAttribute?.("href");
  if (!address?.startsWith("/") || address.startsWith("/api/")) return;
  event.preventDefault();
  go(address);
}
