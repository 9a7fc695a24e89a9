// The whole stack at a glance, the worst first.
import { h } from "../dom.js";
import { atLeast, capital, count, duration, percent, plural } from "../format.js";
import { links } from "../links.js";
import { adjust, currentQuery } from "../navigation.js";
import { badge, toneOf } from "../parts/badge.js";
import { chart, legend, outcomes, sparkline } from "../parts/chart.js";
import { searchBox } from "../parts/filters.js";
import { icon } from "../parts/icons.js";
import { card, figure, heading, when } from "../parts/layout.js";
import { empty, prose } from "../parts/states.js";
import { table } from "../parts/table.js";

const MOST_ALERTS = 3;

function nameCell({ name, type, health, reasons, description }) {
  const troubled = ["failing", "degraded"].includes(health);
  const note = troubled ? capital(reasons.join("; ")) : description;
  return [
    h("a.lead", { href: links.workflow(name) }, name),
    h("span.kind.wide", type),
    h("small.clip", { title: note }, prose(note)),
  ];
}

function lettersCell({ name, dlq_depth: depth, dlq_depth_at_least: more }) {
  return depth ? h("a.alarming", { href: links.letters({ consumer: name }) }, atLeast(depth, more)) : "0";
}

const COLUMNS = [
  { title: "Workflow", class: "grow", cell: nameCell },
  { title: "Health", cell: (each) => badge(each.health) },
  { title: "24 hours", class: "widest", cell: (each) => sparkline(outcomes(each.series)) },
  { title: "Success", class: "number", cell: (each) => percent(each.success_rate) },
  { title: "p95", class: "number wide", cell: (each) => duration(each.p95_seconds) },
  { title: "In SLA", class: "number wide", cell: (each) => percent(each.sla_compliance) },
  { title: "Backlog", class: "number wide", cell: (each) => atLeast(each.backlog, each.backlog_at_least) },
  { title: "Dead", class: "number wide", cell: lettersCell },
  { title: "Last run", class: "number widest", cell: (each) => when(each.last_at) },
];

function figures(totals) {
  const refused = totals.rejections + totals.conflicts;
  const conflicts = totals.conflicts ? `, ${plural(totals.conflicts, "conflict")}` : "";
  return h(
    ".figures",
    figure({
      label: "Events",
      value: count(totals.events),
      note: `${count(totals.unrouted)} unrouted`,
      href: "/events",
    }),
    figure({
      label: "Success rate",
      value: percent(totals.success_rate),
      note: `${count(totals.completed)} of ${count(totals.completed + totals.failed)}`,
    }),
    figure({
      label: "Backlog",
      value: atLeast(totals.backlog, totals.backlog_at_least),
      note: `${count(totals.delivered)} delivered`,
    }),
    figure({
      label: "Dead letters",
      value: atLeast(totals.dead_letters, totals.dead_letters_at_least),
      note: totals.dead_letters ? "Inspect and replay" : "None open",
      tone: totals.dead_letters ? "bad" : null,
      href: links.letters(),
    }),
    figure({
      label: "Rejections",
      value: count(totals.rejections),
      note: plural(totals.duplicates, "duplicate") + conflicts,
      href: refused
        ? links.letters({ kind: totals.rejections ? "rejected" : "conflict", status: "all" })
        : null,
    }),
    figure({
      label: "Open incidents",
      value: count(totals.open_incidents),
      note: totals.open_incidents ? "See what was observed" : "None open",
      tone: totals.open_incidents ? "warn" : null,
      href: "/incidents",
    }),
  );
}

function alertList(alerts) {
  const line = ({ episode, consumer, trouble, summary, since }) => {
    const href = trouble === "dead_letters" ? links.letters({ consumer }) : links.workflow(consumer);
    const text = [
      icon("warning"),
      h("strong", consumer ?? "Intake"),
      h("span.clip", capital(summary)),
      when(since),
    ];
    return h("a.alert", { href, "data-key": episode }, text);
  };
  const rest = alerts.slice(MOST_ALERTS);
  const more = rest.length > 0 && h("details", h("summary", `${count(rest.length)} more`), rest.map(line));
  return h(
    "section.alerts.bad",
    { "aria-label": "Open alerts", "data-key": "alerts" },
    alerts.slice(0, MOST_ALERTS).map(line),
    more,
  );
}

function categories(counts) {
  const top = Math.max(...Object.values(counts));
  const line = ([name, number]) =>
    h(
      "a.share",
      { href: links.events({ type: `${name}.*` }), style: { "--share": `${(100 * number) / top}%` } },
      h("span.clip", name),
      h("b", count(number)),
    );
  const lines = Object.entries(counts).map(line);
  const none = h("p.muted", prose("No events in 24 hours. `factbus emit` publishes one."));
  return card("By category", null, h(".shares", lines.length ? lines : none));
}

function charts({ hours, series, totals }) {
  const arrivals = [
    { label: "Recorded", tone: "accent", values: series.events },
    { label: "Duplicate", tone: "plain", values: series.duplicates },
    { label: "Rejected", tone: "bad", values: series.rejections },
  ];
  return h(
    ".charts.three",
    card("Events", legend(arrivals), chart(hours, arrivals)),
    card("Deliveries", legend(outcomes(series)), chart(hours, outcomes(series))),
    categories(totals.events_by_category),
  );
}

function workflows({ consumers, totals }) {
  const { q = "", health = "" } = currentQuery();
  const chip = ([value, number]) =>
    h(
      "button.chip",
      {
        "aria-pressed": String(value === health),
        onclick: () => adjust({ health: value }),
        "data-key": value || "all",
      },
      h("span", { class: value && `dot ${toneOf(value)}` }, `${capital(value || "all")} ${count(number)}`),
    );
  const present = Object.entries(totals.consumers_by_health).filter(
    ([value, number]) => number || value === health,
  );
  const shown = consumers.filter(
    (each) => each.name.toLowerCase().includes(q.trim().toLowerCase()) && (!health || each.health === health),
  );
  const nothing = consumers.length
    ? empty("search", "No workflow matches", "Change the filters to see others.")
    : empty("pulse", "No workflows yet", "Add one to `workflow-registry.yaml`, and run `factbus apply`.");
  return h(
    "section.card",
    { "aria-label": "Workflows", "data-key": "workflows" },
    h(
      ".toolbar",
      h(".chips", [["", consumers.length], ...present].map(chip)),
      searchBox("Find a workflow", q, { typed: (text) => adjust({ q: text }) }),
    ),
    shown.length ? table(COLUMNS, shown, (each) => each.name) : nothing,
  );
}

export const overviewPage = () => ({
  title: "Overview",
  needsHealth: true,
  view(_, health) {
    const beat = health.heartbeat.last_at
      ? ["Heartbeat ", when(health.heartbeat.last_at)]
      : "No heartbeat yet";
    return [
      heading({
        title: "Overview",
        marks: badge(health.health),
        actions: h("span.muted", "Last 24 hours · ", beat),
      }),
      health.alerts.length > 0 && alertList(health.alerts),
      figures(health.totals),
      charts(health),
      workflows(health),
    ];
  },
});
