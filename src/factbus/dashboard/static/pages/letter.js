// One dead letter: why it died, its attempts, its event, and the way to replay it.
import { get } from "../api.js";
import { h } from "../dom.js";
import { count, moment } from "../format.js";
import { links } from "../links.js";
import { badge } from "../parts/badge.js";
import { deliveryDetails, flattened } from "../parts/delivery.js";
import { handleMany, replayOne, replayable } from "../parts/handling.js";
import { icon } from "../parts/icons.js";
import { copyButton, json } from "../parts/json.js";
import { card, fields, heading, when } from "../parts/layout.js";
import { KINDS, letterName } from "../parts/letter_columns.js";

const OUTCOMES = {
  retrying: ["info", "A replay is under way"],
  replayed: ["good", "The replay succeeded"],
  discarded: ["plain", "It was discarded"],
  exhausted: ["bad", "The replay failed too"],
};

async function deliveryOf(id) {
  const { events } = await get("traces", { id }).catch((error) => {
    if (error.status !== 404) throw error;
    return { events: [] }; // the letter has outlived its fact
  });
  return flattened(events)
    .flatMap((node) => node.deliveries)
    .find((delivery) => delivery.key === id);
}

function verdict(letter) {
  const [tone, title] = OUTCOMES[letter.status] ?? ["bad", KINDS[letter.kind]];
  const reason = replayable(letter) ? letter.reason : `It had failed with: ${letter.reason}`;
  return h(".callout", { class: tone, role: "status" }, h("strong", title), h("span", reason));
}

const actions = (letter) => [
  h("button", { onclick: () => handleMany("discard", [letter]) }, "Discard"),
  letter.kind === "conflict" &&
    h("button", { onclick: () => replayOne(letter, { as_new: true }) }, "Replay as new"),
  h("button.primary", { onclick: () => replayOne(letter) }, icon("replay"), "Replay"),
];

const details = (letter) =>
  fields({
    Consumer: letter.consumer && h("a", { href: links.workflow(letter.consumer) }, letter.consumer),
    Trace: letter.event_id && h("a.mono", { href: links.trace(letter.event_id) }, letter.event_id),
    Source: letter.source,
    Attempts: count(letter.attempts),
    Replays: count(letter.replays),
    "First failed": moment(letter.first_failed_at),
    "Last failed": when(letter.last_failed_at),
    Expires: when(letter.expires_at),
    Id: h("span.mono", letter.id),
  });

const eventCard = (title, event) => event !== undefined && card(title, copyButton(event), json(event));

export function letterPage(_, id) {
  let whole; // an event can be 16 MiB and never changes, so it is read once
  async function load() {
    const latest = await get(`dead-letters/${id}`, { event: !whole });
    whole = { ...whole, ...latest };
    return { letter: whole, delivery: latest.kind === "exhausted" && (await deliveryOf(id)) };
  }
  const view = ({ letter, delivery }) => [
    heading({
      title: letterName(letter),
      marks: badge(letter.status),
      parent: { href: links.letters(), label: "Dead letters" },
      actions: replayable(letter) && actions(letter),
    }),
    verdict(letter),
    h(
      ".columns",
      h(
        "div",
        delivery && card("Attempts", null, h(".padded", deliveryDetails(delivery))),
        eventCard("Event", letter.event),
        eventCard("Already recorded under this id", letter.recorded_event),
      ),
      card("Details", null, h(".padded", details(letter))),
    ),
  ];
  return { title: "Dead letter", load, view };
}
