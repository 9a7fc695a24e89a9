// Types -> routes -> consumers. Choosing one keeps only the paths through it.
import { get } from "../api.js";
import { h } from "../dom.js";
import { plural } from "../format.js";
import { links } from "../links.js";
import { adjust, currentQuery } from "../navigation.js";
import { badge, tag, toneOf } from "../parts/badge.js";
import { searchBox } from "../parts/filters.js";
import { heading } from "../parts/layout.js";
import { empty } from "../parts/states.js";

const ROW = 40; // pixels, as --map-row
const KINDS = ["type", "route", "consumer"];
const BUILT_IN = /^(system|incident)\./;

/** The routes that pass the filters, each with only the types and consumers that do. */
function narrowed(routes, { type, route, consumer, q = "" }) {
  const fits = (name) => name.toLowerCase().includes(q.trim().toLowerCase());
  const only = (names, chosen) => (chosen ? names.filter((name) => name === chosen) : names);
  return routes
    .map((each) => ({ ...each, types: only(each.types, type), to: only(each.to, consumer) }))
    .filter(
      (each) =>
        (!route || each.name === route) && (!type || each.types.length) && (!consumer || each.to.length),
    )
    .filter((each) => [each.name, ...each.types, ...each.to].some(fits));
}

function wires(pairs, rows) {
  const middle = (row) => row * ROW + ROW / 2;
  const wire = ({ from, to, tone }) =>
    h("path", { class: tone, d: `M0 ${middle(from)}C50 ${middle(from)} 50 ${middle(to)} 100 ${middle(to)}` });
  const box = { viewBox: `0 0 100 ${rows * ROW}`, height: rows * ROW, preserveAspectRatio: "none" };
  return h("svg.wires", { ...box, "aria-hidden": "true" }, pairs.map(wire));
}

function diagram(registry, health, query) {
  const routes = narrowed(registry.routes, query);
  const whole = !query.q && !KINDS.some((kind) => query[kind]);
  // In the order in which routes first name them, so that few wires cross.
  const listed = (linked, all, chosen) => [
    ...new Set([...linked, ...(whole ? all : chosen ? [chosen] : [])]),
  ];
  const declared = registry.types.map((each) => each.name).filter((name) => !BUILT_IN.test(name));
  const routed = new Set(routes.flatMap((each) => each.types));
  const types = listed(routed, declared, query.type);
  const consumers = listed(
    routes.flatMap((each) => each.to),
    registry.consumers.map((each) => each.name),
    query.consumer,
  );
  const rows = Math.max(types.length, routes.length, consumers.length);
  if (!rows)
    return empty("map", "Nothing to show", "Change the filter, or add routes to `routing-rules.yaml`.");

  const states = new Map(health?.consumers.map((each) => [each.name, each.health]));
  const node = (kind, name, title, ...marks) => {
    const chosen = query[kind] === name;
    const href = links.map(chosen ? {} : { [kind]: name });
    return h(
      "a.node",
      { href, title, "aria-current": chosen && "true", "data-key": name },
      h("span.clip", name),
      marks,
    );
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
      column(
        "Types",
        types.map((name) => node("type", name, name, !routed.has(name) && tag("unrouted"))),
      ),
      wires(
        routes.flatMap((each, to) => each.types.map((name) => ({ from: types.indexOf(name), to }))),
        rows,
      ),
      column("Routes", routes.map(routeNode)),
      wires(
        routes.flatMap((each, from) =>
          each.to.map((name) => ({ from, to: consumers.indexOf(name), tone: troubled(name) })),
        ),
        rows,
      ),
      column(
        "Consumers",
        consumers.map((name) => node("consumer", name, name, states.has(name) && badge(states.get(name)))),
      ),
    ),
  );
}

export const mapPage = () => ({
  title: "Map",
  load: () => get("registry"),
  view(registry, health) {
    const query = currentQuery();
    const actions = [
      query.type && h("a.button", { href: links.events({ type: query.type }) }, "See its events"),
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
