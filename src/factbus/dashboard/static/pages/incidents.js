// Incidents, the open ones first.
import { get } from "../api.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { links } from "../links.js";
import { badge } from "../parts/badge.js";
import { choice } from "../parts/filters.js";
import { heading, when } from "../parts/layout.js";
import { severity } from "../parts/severity.js";
import { empty, prose } from "../parts/states.js";
import { table } from "../parts/table.js";

const STATES = { "": "Any state", open: "Open", resolved: "Resolved", dismissed: "Dismissed" };
const COLUMNS = [
  {
    title: "Incident",
    class: "grow",
    cell: ({ incident }) => h("a.lead", { href: links.incident(incident) }, incident),
  },
  { title: "State", cell: (each) => badge(each.state) },
  { title: "Severity", cell: (each) => severity(each.severity) },
  { title: "Observations", class: "number wide", cell: (each) => count(each.observations) },
  { title: "Investigations", class: "number wide", cell: (each) => count(each.requests) },
  { title: "First seen", class: "number widest", cell: (each) => when(each.first_seen_at) },
  { title: "Changed", class: "number wide", cell: (each) => when(each.changed_at) },
];

export const incidentsPage = (query) => ({
  title: "Incidents",
  load: () => get("incidents", { state: query.state }),
  view: ({ incidents, truncated }) => [
    heading({ title: "Incidents", about: "What monitors have seen, gathered by name." }),
    h(
      "section.card",
      h(".toolbar", choice("State", "state", query.state, STATES)),
      incidents.length
        ? table(COLUMNS, incidents, (each) => each.incident)
        : empty("check", `No ${query.state ?? ""} incidents`, "An `incident.observed` event opens one."),
      truncated &&
        h("p.pager.muted", h("span", prose("There are more: `factbus incidents list` shows all."))),
    ),
  ],
});
