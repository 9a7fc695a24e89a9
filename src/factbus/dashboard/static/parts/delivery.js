// One delivery's attempts and receipts.
import { h } from "../dom.js";
import { duration, moment } from "../format.js";
import { icon } from "./icons.js";
import { toneOf } from "./badge.js";
import { json } from "./json.js";
import { fields, when } from "./layout.js";

const step = ({ at, what, detail, seconds }) =>
  h(
    "li",
    { class: toneOf(what) },
    h("strong", what),
    h("span.detail", detail),
    h("span.muted", seconds === null ? null : duration(seconds)),
    h("time.mono.muted", { datetime: at, title: moment(at) }, at.slice(11, 23)),
  );

const receipt = ([name, at]) =>
  h(
    "span.receipt",
    { class: at && "good", title: at && moment(at) },
    at ? [icon("check"), name] : `not ${name}`,
  );

export const deliveryDetails = (delivery) =>
  h(
    ".delivery",
    delivery.steps.length
      ? h("ol.steps", delivery.steps.map(step))
      : h("p.muted", "It has not been tried yet."),
    fields({
      Receipts: Object.entries(delivery.receipts).map(receipt),
      "Next try": delivery.next_try_at && when(delivery.next_try_at),
      Execution: delivery.execution_id,
      Result: delivery.result === null ? null : json(delivery.result),
    }),
  );

/** Every node of a trace's trees, a cause before its effects, with its depth. */
export const flattened = (nodes, depth = 0) =>
  nodes.flatMap((node) => [{ ...node, depth }, ...flattened([...node.repeats, ...node.caused], depth + 1)]);
