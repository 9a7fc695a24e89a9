// One workflow or agent: its figures, its dead letters, and the routes that lead to it.
import { get, post } from "../api.js";
import { h } from "../dom.js";
import { NONE, atLeast, capital, count, duration, percent } from "../format.js";
import { links } from "../links.js";
import { reload } from "../navigation.js";
import { badge, tag, toneOf } from "../parts/badge.js";
import { chart, legend, outcomes } from "../parts/chart.js";
import { handleMany } from "../parts/handling.js";
import { icon } from "../parts/icons.js";
import { card, fields, figure, heading, when } from "../parts/layout.js";
import { letterColumns } from "../parts/letter_columns.js";
import { empty, failure, prose } from "../parts/states.js";
import { table } from "../parts/table.js";
import { toast } from "../parts/toast.js";

const LETTERS_SHOWN = 5;

function holdButton({ name, paused, circuit_open: unreachable }) {
  const button = (action, picture, label, done) => {
    const onclick = () =>
      post(`consumers/${name}/${action}`)
        .then(
          () => toast(done),
          (error) => toast(error.message, "bad"),
        )
        .then(reload);
    return h("button", { onclick }, icon(picture), label);
  };
  if (paused) return button("resume", "play", "Resume", "Resumed.");
  return [
    unreachable && button("resume", "replay", "Try it now", "Its held deliveries are being sent."),
    button("pause", "pause", "Pause", "Paused. Its deliveries wait."),
  ];
}

const figures = (each) =>
  h(
    ".figures",
    figure({
      label: "Success rate",
      value: percent(each.success_rate),
      note: `${count(each.completed)} of ${count(each.completed + each.failed)}`,
    }),
    figure({
      label: "Delivered",
      value: count(each.delivered),
      note: `${count(each.unconfirmed)} unconfirmed`,
    }),
    figure({
      label: "Average time",
      value: duration(each.avg_seconds),
      note: `p95 ${duration(each.p95_seconds)}`,
    }),
    figure({
      label: "In SLA",
      value: percent(each.sla_compliance),
      note: each.sla_compliance === null ? "Nothing to judge by" : `${count(each.sla_violations)} missed`,
    }),
    figure({
      label: "Backlog",
      value: atLeast(each.backlog, each.backlog_at_least),
      note: `${atLeast(each.overdue, each.overdue_at_least)} overdue`,
      tone: each.overdue ? "warn" : null,
    }),
    figure({
      label: "Dead letters",
      value: atLeast(each.dlq_depth, each.dlq_depth_at_least),
      note: each.dlq_depth ? "Inspect and replay" : "None open",
      tone: each.dlq_depth ? "bad" : null,
      href: links.letters({ consumer: each.name }),
    }),
  );

function charts(hours, { series }) {
  const times = [{ label: "Average", tone: "accent", values: series.avg_seconds }];
  return h(
    ".charts",
    card("Deliveries", legend(outcomes(series)), chart(hours, outcomes(series))),
    card("Processing time", legend(times), chart(hours, times, { format: duration, least: 0.01 })),
  );
}

function lettersCard(name, { dead_letters: letters, cursor }) {
  const { consumer: _, ...columns } = letterColumns;
  if (!letters.length) {
    return card("Dead letters", null, empty("check", "No open dead letters", "Nothing waits for a replay."));
  }
  const actions = h(
    ".actions",
    cursor && h("a.button.small", { href: links.letters({ consumer: name }) }, "See all"),
    h(
      "button.small.primary",
      { onclick: () => handleMany("replay", { consumer: name }) },
      icon("replay"),
      "Replay all",
    ),
  );
  return card(
    "Dead letters",
    actions,
    table(Object.values(columns), letters, (letter) => letter.id),
  );
}

function details(each, registry) {
  const entry = registry.consumers.find(({ name }) => name === each.name) ?? {};
  const routes = registry.routes.filter((route) => route.to.includes(each.name));
  const globs = [...new Set(routes.flatMap((route) => route.events))];
  const worker = each.worker_seen_at ? ["Seen ", when(each.worker_seen_at)] : "Never seen";
  return fields({
    "Last run": each.last_at ? [badge(each.last_status), " ", when(each.last_at)] : NONE,
    Worker: each.worker_ready === null ? null : worker,
    Events: globs.length
      ? h(
          ".tags",
          globs.map((type) => h("a.tag", { href: links.events({ type }) }, type)),
        )
      : NONE,
    Routes: routes.length
      ? h(
          ".tags",
          routes.map((route) => tag(route.name)),
        )
      : NONE,
    SLA: duration(each.sla_seconds),
    Timeout: duration(entry.timeout_seconds),
    "At once": count(entry.max_in_flight),
    Expected: entry.expect_every && `Every ${duration(entry.expect_every)}`,
    Clearance: entry.clearance?.join(", "),
    Shadowed: each.shadowed || null,
    Expired: each.expired || null,
  });
}

export function workflowPage(_, name) {
  const load = () =>
    Promise.all([get("registry"), get("dead-letters", { consumer: name, limit: LETTERS_SHOWN })]);
  function view([registry, letters], health) {
    const each = health.consumers.find((consumer) => consumer.name === name);
    if (!each) return failure({ status: 404, message: `The live config has no consumer named ${name}.` });
    const reasons = each.reasons.map((reason) => h("span", prose(capital(reason))));
    const onMap = h("a.button.small", { href: links.map({ consumer: name }) }, "On the map");
    return [
      heading({
        title: name,
        about: each.description,
        marks: [badge(each.health), tag(each.type)],
        parent: { href: "/", label: "Overview" },
        actions: holdButton(each),
      }),
      reasons.length > 0 && h(".callout", { class: toneOf(each.health), "data-key": "reasons" }, reasons),
      figures(each),
      charts(health.hours, each),
      h(
        ".columns",
        lettersCard(name, letters),
        card("Details", onMap, h(".padded", details(each, registry))),
      ),
    ];
  }
  return { title: name, needsHealth: true, load, view };
}
