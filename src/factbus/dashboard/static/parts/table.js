// A table of rows. A column is `{ title, cell(row), class }`, and a link of class `lead` opens its row.
import { h } from "../dom.js";
import { url } from "../links.js";

export function table(columns, rows, keyOf) {
  const head = columns.map((column) => h("th", { scope: "col", class: column.class }, column.title));
  const line = (row) =>
    h(
      "tr",
      { "data-key": keyOf(row) },
      columns.map((column) => h("td", { class: column.class }, column.cell(row))),
    );
  return h(".scroller", h("table", h("thead", h("tr", head)), h("tbody", rows.map(line))));
}

export function pager(query, next) {
  const link = (label, cursor) =>
    h("a.button", { href: url(location.pathname, { ...query, cursor }) }, label);
  if (!query.cursor && !next) return null;
  return h(
    "nav.pager",
    { "aria-label": "Pages" },
    query.cursor && link("Latest"),
    next && link("Older", next),
  );
}
