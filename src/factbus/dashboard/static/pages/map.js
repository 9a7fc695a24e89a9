// Types -> routes -> consumers. Choosing one keeps only the paths through it.
import { get } from "../api.js";
import { h } from "../dom.js";
import { plural } from "../format.js";
import { links } from "../links.js";
import { adjust, currentQuery } from "../navigation.js";
import { badge, tag, toneOf } from "../parts/badge.js";
import { searchBox } from "../parts/filters.js";
import { heading } from "../parts/layout.js";
import { KINDS, pathsOf } from "../parts/map_paths.js";
import { empty } from "../parts/states.js";

const ROW = 40; // pixels, as --map-row

function wires(pairs, rows) {
  const middle = (row) => row * ROW + ROW / 2;
  const wire = ({ from, to, tone }) =>
    h("path", { class: tone, d: `M0 ${middle(from)}C50 ${middle(from)} 50 ${middle(to)} 100 ${middle(to)}` });
  const box = { viewBox: `0 0 100 ${rows * ROW}`, height: rows * ROW, preserveAspectRatio: "none" };
  return h("svg.wires", { ...box, "aria-hidden": "true" }, pairs.map(wire));
}

function diagram(registry, health, query) {
  const { sources, routes, consumers } = pathsOf(registry, query);
  const rows = Math.max(sources.length, routes.length, consumers.length);
  if (!rows)
    return empty("map", "Nothing to show", "Change the filter, or add routes to `routing-rules.yaml`.");

  const states = new Map(health?.consumers.map((each) => [each.name, each.health]));
  const node = (kind, name, title, ...marks) => {
    const chosen = query[kind] === name;
    const href = links.map(chosen ? {} : { [kind]: name });
    return h(
      "a.node",
      { href, title, "aria-current": chosen && "true", "data-key": `${name} ${title}` },
      h("span.clip", kind === "category" ? `${name}.*` : name),
      marks,
    );
  };
  const sourceNode = ({ names, category, routeRows }) => {
    const unrouted = !routeRows.length && tag("unrouted");
    if (names.length === 1) return node("type", names[0], names[0], unrouted);
    const all = registry.types.filter(({ name }) => name.startsWith(`${category}.`)).length;
    const size = `${names.length === all ? "" : `${names.length} of `}${all} types`;
    return node("category", category, names.join("\n"), h("small", size), unrouted);
  };
  const consumerNode = (name) => {
    const audit = registry.consumers.some((each) => each.name === name && each.audit);
    return node("consumer", name, name, audit && tag("audit"), states.has(name) && badge(states.get(name)));
  };
  const routeNode = (each) => {
    const filtered = Object.keys(each.filter).length > 0;
    const title = [each.description, filtered && JSON.stringify(each.filter)].filter(Boolean).join("\n");
    const marks = [each.priority === "high" && "high", filtered && "filter", each.stop && "stop"];
    return node("route", each.name, title || each.name, marks.filter(Boolean).map(tag));
  };
  const column = (title, nodes) => h("section", { "aria-label": title }, h("h2", title), nodes);
  const troubled = (name) =>
    ["failing", "degraded"].includes(states.get(name)) ? toneOf(states.get(name)) : null;
  return h(
    ".scroller",
    h(
      ".map",
      column("Types", sources.map(sourceNode)),
      wires(
        sources.flatMap((each, from) => each.routeRows.map((to) => ({ from, to }))),
        rows,
      ),
      column("Routes", routes.map(routeNode)),
      wires(
        routes.flatMap((each, from) =>
          each.to.map((name) => ({ from, to: consumers.indexOf(name), tone: troubled(name) })),
        ),
        rows,
      ),
      column("Consumers", consumers.map(consumerNode)),
    ),
  );
}

export const mapPage = () => ({
  title: "Map",
  load: () => get("registry"),
  view(registry, health) {
    const query = currentQuery();
    const type = query.category ? `${query.category}.*` : query.type;
    const actions = [
      type && h("a.button", { href: links.events({ type }) }, "See its events"),
      query.consumer && h("a.button", { href: links.workflow(query.consumer) }, "Open the workflow"),
      KINDS.some((kind) => query[kind]) && h("a.button", { href: links.map() }, "Show everything"),
    ];
    const size = `${plural(registry.routes.length, "route")} in config ${registry.config_version}`;
    const search = searchBox("Find a type, route or consumer", query.q, { typed: (q) => adjust({ q }) });
    return [
      heading({
        title: "Map",
        about: "Where each type of event goes. Choose a box to see only its paths.",
        actions,
      }),
      h("section.card", h(".toolbar", search, h("span.muted", size)), diagram(registry, health, query)),
    ];
  },
});
