// The boxes that pages are made of.
import { h } from "../dom.js";
import { NONE, ago, moment } from "../format.js";

export const heading = ({ title, about, parent, marks, actions }) =>
  h(
    "header.heading",
    h(
      "div",
      parent && h("a.parent", { href: parent.href }, `← ${parent.label}`),
      h(".title", h("h1", title), marks),
      about ? h("p", about) : null,
    ),
    h(".actions", actions),
  );

export const card = (title, aside, ...content) =>
  h("section.card", { "aria-label": title, "data-key": title }, h("header", h("h2", title), aside), content);

export const figure = ({ label, value, note, tone, href }) =>
  h(
    href ? "a.figure" : ".figure",
    { href, class: tone, "data-figure": label },
    h("span.label", label),
    h("strong", value),
    h("span.note", note),
  );

/** Named values. One that is null is left out. */
export const fields = (named) =>
  h(
    "dl.fields",
    Object.entries(named)
      .filter(([, value]) => (value ?? "") !== "")
      .map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );

export const when = (time) => (time ? h("time", { datetime: time, title: moment(time) }, ago(time)) : NONE);
