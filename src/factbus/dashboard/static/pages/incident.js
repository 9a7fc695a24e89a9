// One incident: its timeline, and its latest investigation.
import { get } from "../api.js";
import { h } from "../dom.js";
import { NONE, capital, count, moment } from "../format.js";
import { links } from "../links.js";
import { badge, toneOf } from "../parts/badge.js";
import { json } from "../parts/json.js";
import { card, fields, heading, when } from "../parts/layout.js";
import { severity } from "../parts/severity.js";

const entry = (each) =>
  h(
    "li",
    { class: each.stale ? "plain" : toneOf(each.what), "data-key": `${each.source}\n${each.event_id}` },
    h("strong", h("a", { href: links.trace(each.event_id) }, each.what.replaceAll("_", " "))),
    h("span.detail", capital(each.note), each.text && h("q", each.text), h("small", `from ${each.source}`)),
    each.severity && severity(each.severity),
    h("span.muted", when(each.at)),
  );

const details = (incident) =>
  fields({
    Severity: severity(incident.severity),
    Peak: severity(incident.peak_severity),
    Observations: count(incident.observations),
    Revision: incident.revision,
    Examined: incident.examined_revision ? `Revision ${incident.examined_revision}` : NONE,
    "First seen": moment(incident.first_seen_at),
    Changed: when(incident.changed_at),
  });

const investigation = (request) =>
  fields({
    Owner: h("a", { href: links.workflow(request.owner) }, request.owner),
    State: badge(request.state),
    Revision: request.revision,
    Expiry: when(request.expires_at),
    Result: request.result === null ? null : json(request.result),
  });

export const incidentPage = ({ name = "" }) => ({
  title: "Incident",
  load: () => get("incident", { name }),
  view: (incident) => [
    heading({
      title: name,
      marks: badge(incident.state),
      parent: { href: "/incidents", label: "Incidents" },
    }),
    h(
      ".columns",
      card(
        "Timeline",
        h("span.muted", incident.timeline_truncated ? "Only the latest entries" : "The latest first"),
        h("ol.steps.padded", incident.timeline.toReversed().map(entry)),
      ),
      h(
        "div",
        card("Details", null, h(".padded", details(incident))),
        incident.request && card("Latest investigation", null, h(".padded", investigation(incident.request))),
      ),
    ),
  ],
});
