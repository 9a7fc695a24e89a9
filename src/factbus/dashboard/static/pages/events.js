// Recorded facts, the latest first, and the way in to a trace.
import { get } from "../api.js";
import { h } from "../dom.js";
import { links, pick } from "../links.js";
import { go, refine } from "../navigation.js";
import { tag } from "../parts/badge.js";
import { RANGES, choice, searchBox } from "../parts/filters.js";
import { heading, when } from "../parts/layout.js";
import { empty } from "../parts/states.js";
import { pager, table } from "../parts/table.js";

const COLUMNS = [
  {
    title: "Event",
    cell: (fact) => [
      h("a.lead.clip", { href: links.trace(fact.event_id) }, fact.event),
      h("small.mono.clip", fact.event_id),
    ],
  },
  { title: "Source", class: "wide", cell: (fact) => h("span.clip", fact.source) },
  {
    title: "Sent to",
    class: "grow wide",
    cell: (fact) => (fact.consumers.length ? h(".tags", fact.consumers.map(tag)) : h("span.muted", "No one")),
  },
  { title: "Recorded", class: "number", cell: (fact) => when(fact.recorded_at) },
];

function typeOptions(types) {
  const names = types.map((type) => type.name);
  const globs = new Set(names.map((name) => `${name.split(".")[0]}.*`));
  return { "": "Every type", ...Object.fromEntries([...globs, ...names].sort().map((each) => [each, each])) };
}

export function eventsPage(query) {
  let registry;
  const load = async () => {
    const page = await get("events", pick(query, "type", "since", "until", "cursor"));
    return { ...page, types: (registry ??= await get("registry")).types };
  };
  const view = ({ events, cursor, types }) => {
    const isType = (text) => !text || text.includes("*") || types.some((type) => type.name === text);
    const entered = (text) => (isType(text) ? refine({ type: text }) : go(links.trace(text)));
    return [
      heading({ title: "Events", about: "Every fact that was recorded, and where it was routed." }),
      h(
        "section.card",
        h(
          ".toolbar",
          searchBox("Event id, correlation id, type or glob", "", { entered }),
          choice("Type", "type", query.type, typeOptions(types)),
          choice("Time", "since", query.since ?? "24h", RANGES),
        ),
        events.length
          ? table(COLUMNS, events, (fact) => `${fact.source}\n${fact.event_id}`)
          : empty("list", "No events match", "Widen the filters, or publish one with `factbus emit`."),
        pager(query, cursor),
      ),
    ];
  };
  return { title: "Events", load, view };
}
