// Dead letters, with filters and bulk actions.
import { get } from "../api.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { pick } from "../links.js";
import { redraw } from "../navigation.js";
import { RANGES, choice, named } from "../parts/filters.js";
import { handleMany, replayable } from "../parts/handling.js";
import { icon } from "../parts/icons.js";
import { heading } from "../parts/layout.js";
import { KINDS, letterColumns } from "../parts/letter_columns.js";
import { empty } from "../parts/states.js";
import { pager, table } from "../parts/table.js";

const STATUSES = {
  "": "Open",
  pending: "Pending",
  retrying: "Retrying",
  exhausted: "Failed again",
  replayed: "Replayed",
  discarded: "Discarded",
  all: "Any status",
};

function filters(query, { consumers, types }) {
  const categories = types.map((type) => type.name.split(".")[0]);
  const names = consumers.map((consumer) => consumer.name).sort();
  return h(
    ".toolbar",
    choice("Status", "status", query.status, STATUSES),
    choice("Consumer", "consumer", query.consumer, { "": "Every consumer", ...named(names) }),
    choice("Category", "category", query.category, { "": "Every category", ...named(categories) }),
    choice("Kind", "kind", query.kind, { "": "Every kind", ...KINDS }),
    choice("Time", "since", query.since, { "": "Any time", ...RANGES }),
  );
}

export function lettersPage(query) {
  const filter = pick(query, "status", "consumer", "category", "kind", "since", "until");
  const selected = new Set();
  let registry;

  function checkbox(label, letters) {
    const onchange = ({ target }) => {
      for (const { id } of letters) selected[target.checked ? "add" : "delete"](id);
      redraw();
    };
    const checked = letters.length > 0 && letters.every(({ id }) => selected.has(id));
    return h("input", {
      type: "checkbox",
      "aria-label": label,
      checked,
      disabled: !letters.length,
      onchange,
    });
  }

  function actions(letters) {
    const picked = letters.filter((letter) => replayable(letter) && selected.has(letter.id));
    const [chosen, which] = picked.length ? [picked, `${count(picked.length)} selected`] : [filter, "all"];
    const to = (action) => ({ disabled: !letters.length, onclick: () => handleMany(action, chosen) });
    return [
      h("button", to("discard"), `Discard ${which}`),
      h("button.primary", to("replay"), icon("replay"), `Replay ${which}`),
    ];
  }

  function list(letters) {
    const boxes = {
      title: checkbox("Select this page", letters.filter(replayable)),
      class: "pick",
      cell: (letter) => checkbox(`Select ${letter.event_id ?? letter.id}`, [letter].filter(replayable)),
    };
    return table([boxes, ...Object.values(letterColumns)], letters, (letter) => letter.id);
  }

  const nothing = () =>
    Object.keys(query).length
      ? empty("search", "No dead letters match", "Change the filters to see others.")
      : empty("check", "No open dead letters", "Whatever cannot be recorded or delivered will wait here.");

  return {
    title: "Dead letters",
    load: async () => ({
      ...(await get("dead-letters", { ...filter, cursor: query.cursor })),
      registry: (registry ??= await get("registry")),
    }),
    view: ({ dead_letters: letters, cursor, registry }) => [
      heading({
        title: "Dead letters",
        about: "Events that could not be recorded or delivered. Mend the cause, then replay them.",
        actions: actions(letters),
      }),
      h(
        "section.card",
        filters(query, registry),
        letters.length ? list(letters) : nothing(),
        pager(query, cursor),
      ),
    ],
  };
}
