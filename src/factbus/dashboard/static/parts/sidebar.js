// The sections, what needs attention in each, and the theme.
import { h } from "../dom.js";
import { atLeast, capital } from "../format.js";
import { redraw } from "../navigation.js";
import { icon } from "./icons.js";

const SECTIONS = [
  ["/", "pulse", "Overview", (totals) => [totals.consumers_by_health.failing]],
  ["/map", "map", "Map"],
  ["/events", "list", "Events"],
  ["/incidents", "warning", "Incidents", (totals) => [totals.open_incidents]],
  ["/dead-letters", "inbox", "Dead letters", (totals) => [totals.dead_letters, totals.dead_letters_at_least]],
];
const NEXT_THEME = { "": "light", light: "dark", dark: "" };

function themeButton() {
  const { dataset } = document.documentElement;
  const name = dataset.theme || "system";
  const onclick = () => {
    dataset.theme = NEXT_THEME[dataset.theme] ?? "";
    localStorage.setItem("theme", dataset.theme);
    redraw();
  };
  return h(
    "button.quiet",
    { onclick, "aria-label": `Theme: ${name}` },
    icon("theme"),
    h("span", capital(name)),
  );
}

export function sidebar(current, health) {
  const link = ([href, picture, label, counted]) => {
    const [number, more] = (health.data && counted?.(health.data.totals)) ?? [];
    const attributes = { href, "aria-current": href === current && "page", title: label };
    return h("a", attributes, icon(picture), h("span", label), number ? h("b", atLeast(number, more)) : null);
  };
  const [tone, state] = health.error
    ? ["bad", "Offline"]
    : health.data
      ? ["good", "Live"]
      : ["plain", "Loading"];
  const logo = h("img", { src: import.meta.resolve("../logo.svg"), alt: "", width: 24, height: 24 });
  return [
    h("a.brand", { href: "/" }, logo, "factbus", health.data && h("span.tag", health.data.stage)),
    h("nav", { "aria-label": "Sections" }, SECTIONS.map(link)),
    h("footer", h("span.dot", { class: tone }, state), themeButton()),
  ];
}
