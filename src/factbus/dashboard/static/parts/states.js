// What stands in for content: while it loads, when there is none, and when it failed.
import { h } from "../dom.js";
import { capital } from "../format.js";
import { reload } from "../navigation.js";
import { icon } from "./icons.js";

/** Text between backticks is shown as code. */
export const prose = (text) => text.split("`").map((part, n) => (n % 2 ? h("code", part) : part));

export const loading = () =>
  h(
    ".loading",
    { role: "status", "aria-label": "Loading" },
    Array.from({ length: 6 }, () => h("span")),
  );

export const empty = (picture, title, advice, action) =>
  h(".empty", icon(picture), h("h3", title), h("p", prose(advice)), action);

export function failure(error) {
  const missing = error.status === 404;
  const retry = h("button", { onclick: reload }, "Try again");
  const title = missing ? "Not found" : "This could not be loaded";
  const why = capital(error.message);
  return h(".card", { role: "alert" }, empty(missing ? "search" : "warning", title, why, retry));
}
