// What happened to an event: its causes and effects on one timeline, each row opening to its details.
import { get } from "../api.js";
import { h } from "../dom.js";
import { ceiling, duration, moment, plural, secondsBetween } from "../format.js";
import { links } from "../links.js";
import { redraw } from "../navigation.js";
import { badge, tag, toneOf } from "../parts/badge.js";
import { deliveryDetails, flattened } from "../parts/delivery.js";
import { copyButton, json } from "../parts/json.js";
import { card, fields, heading } from "../parts/layout.js";
import { toast } from "../parts/toast.js";

const TICKS = [0, 0.25, 0.5, 0.75, 1];

/** Places times on the timeline, which runs from the first moment of the trace to the last. */
function scaleOf(nodes) {
  const steps = nodes.flatMap((node) => node.deliveries.flatMap((delivery) => delivery.steps));
  const times = [...nodes.map((node) => node.at), ...steps.map((step) => step.at)].sort();
  const total = secondsBetween(times[0], times.at(-1));
  const unit = [3600, 60, 1].find((each) => total >= 2 * each) ?? 0.001;
  const length = unit * ceiling(Math.max(total, 0.012) / unit);
  const share = (seconds) => `${(100 * seconds) / length}%`;
  const mark = (kind, end, seconds) => {
    const to = secondsBetween(times[0], end);
    const from = Math.max(0, to - seconds);
    return h("span", { class: kind, style: { left: share(from), width: share(to - from) } });
  };
  return { start: times[0], total, length, mark };
}

const row = ({ key, depth, label, state, marks, open }, ...details) =>
  h(
    "details.span",
    { "data-key": key, open },
    h(
      "summary",
      h("span.name", { style: { "--depth": Math.min(depth, 8) } }, label),
      badge(state),
      h("span.track", marks),
    ),
    h(".inside", details),
  );

function deliveryRow(delivery, node, { mark }) {
  const last = delivery.steps.at(-1)?.at ?? node.at;
  const marks = [
    mark("wait", last, secondsBetween(node.at, last)),
    delivery.steps.map((step) => mark(`work ${toneOf(step.what)}`, step.at, step.seconds ?? 0)),
  ];
  const label = [h("span.muted", delivery.audit ? "audit to " : "to "), delivery.consumer];
  const dead = delivery.state === "dead";
  return row(
    { key: delivery.key, depth: node.depth + 1, label, state: delivery.state, marks, open: dead },
    deliveryDetails(delivery),
    h(
      ".actions",
      h("a.button.small", { href: links.workflow(delivery.consumer) }, "Open the workflow"),
      dead && h("a.button.small", { href: links.letter(delivery.key) }, "Open the dead letter"),
    ),
  );
}

const eventFields = (node) =>
  fields({
    "Event id": h("span.mono", node.event_id),
    Source: node.source,
    Accepted: moment(node.at),
    Correlation:
      node.correlation_id && h("a.mono", { href: links.trace(node.correlation_id) }, node.correlation_id),
    Routes: node.routes && (node.routes.length ? h(".tags", node.routes.map(tag)) : "No route matched"),
    Withheld: node.withheld?.map((each) => `${each.consumer}: ${each.reason}`).join("; "),
    Note: node.note,
    "Dead letter":
      node.dead_letter && h("a", { href: links.letter(node.dead_letter.id) }, node.dead_letter.reason),
  });

export function tracePage({ id = " " }) {
  const shown = new Map();

  function payload(node, key) {
    if (shown.has(key)) return [json(shown.get(key)), h(".actions", copyButton(shown.get(key)))];
    const fetch = () =>
      get("event", { source: node.source, id: node.event_id }).then(
        ({ event }) => shown.set(key, event) && redraw(),
        (error) => toast(error.message, "bad"),
      );
    return h(".actions", h("button.small", { onclick: fetch }, "Show the payload"));
  }

  function eventRows(node, scale) {
    const key = `${node.outcome} ${node.bus_id}`;
    const label = h("strong", node.event ?? "Unreadable event");
    const marks = scale.mark(`point ${toneOf(node.outcome)}`, node.at, 0);
    const open = node.event_id === id || node.bus_id === id;
    return [
      row(
        { key, depth: node.depth, label, state: node.outcome, marks, open },
        eventFields(node),
        node.outcome === "recorded" && payload(node, key),
      ),
      node.deliveries.map((delivery) => deliveryRow(delivery, node, scale)),
    ];
  }

  function view({ events, truncated }) {
    const nodes = flattened(events);
    const scale = scaleOf(nodes);
    const ticks = TICKS.map((share) => h("span", duration(scale.length * share)));
    const summary = `${plural(nodes.length, "event")} over ${duration(scale.total)}, from ${moment(scale.start)}`;
    return [
      heading({ title: "Trace", about: h("span.mono", id), parent: { href: "/events", label: "Events" } }),
      card(
        "Timeline",
        h("span.muted", summary),
        h(".axis", { "aria-hidden": "true" }, h("span.track", ticks)),
        nodes.map((node) => eventRows(node, scale)),
        truncated && h("p.padded.muted", "Only the first events are shown. Trace a later one by its own id."),
      ),
    ];
  }

  return { title: "Trace", load: () => get("traces", { id }), view };
}
