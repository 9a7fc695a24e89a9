// Bars by the hour. A series is `{ label, tone, values }`, and several are stacked.
import { h } from "../dom.js";
import { ceiling, clock, count, sum } from "../format.js";

const totalsOf = (series) => series[0].values.map((_, at) => sum(series.map((each) => each.values[at] ?? 0)));

export function chart(hours, series, { format = count, least = 2 } = {}) {
  const totals = totalsOf(series);
  const top = ceiling(Math.max(...totals, least));
  const bar = (hour, at) => {
    const piece = ({ tone, values }) =>
      values[at] ? h("i", { class: tone, style: { height: `${(100 * values[at]) / top}%` } }) : null;
    const line = ({ tone, label, values }) =>
      h("span.dot", { class: tone }, label, h("b", format(values[at])));
    const tip = h(".tip", h("strong", `From ${clock(hour)} UTC`), series.map(line));
    return h(".bar", { "data-hour": at % 6 === 0 && clock(hour) }, series.map(piece), tip);
  };
  const label = `${series.map((each) => each.label).join(", ")} by the hour, at most ${format(Math.max(...totals))}`;
  return h(
    ".chart",
    { role: "img", "aria-label": label },
    h(
      ".scale",
      [top, top / 2, 0].map((value) => h("span", format(value))),
    ),
    h(".bars", hours.map(bar), !totals.some(Boolean) && h("p", "Nothing in the last 24 hours")),
  );
}

export const legend = (series) =>
  h(
    ".legend",
    series.map(({ tone, label }) => h("span.dot", { class: tone }, label)),
  );

/** One path for each series, which keeps a hundred of these light. */
export function sparkline(series) {
  const top = Math.max(1, ...totalsOf(series));
  const floors = series[0].values.map(() => 22);
  const path = ({ tone, values }) => {
    const strokes = values.map((value, at) => {
      const height = value ? Math.max(2, (18 * value) / top) : 0;
      floors[at] -= height;
      return value ? `M${at * 5 + 2} ${floors[at]}v${height}` : "";
    });
    return h("path", { class: tone, d: strokes.join("") });
  };
  const base = h("path.base", { d: "M0 23.5h120" });
  return h("svg.sparkline", { viewBox: "0 0 120 24", "aria-hidden": "true" }, base, series.map(path));
}

export const outcomes = ({ completed, unconfirmed, failed }) => [
  { label: "Completed", tone: "good", values: completed },
  ...(unconfirmed?.some(Boolean) ? [{ label: "Unconfirmed", tone: "info", values: unconfirmed }] : []),
  { label: "Failed", tone: "bad", values: failed },
];
