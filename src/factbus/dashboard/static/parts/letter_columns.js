// The columns of a list of dead letters.
import { h } from "../dom.js";
import { NONE } from "../format.js";
import { links } from "../links.js";
import { badge } from "./badge.js";
import { when } from "./layout.js";

export const KINDS = {
  exhausted: "Delivery failed",
  rejected: "Rejected",
  conflict: "Conflict",
  transport: "Lost in transport",
};

export const letterName = (letter) => letter.event_type ?? "Unreadable event";

export const letterColumns = {
  event: {
    title: "Event",
    cell: (letter) => [
      h("a.lead.clip", { href: links.letter(letter.id) }, letterName(letter)),
      h("small.mono.clip", letter.event_id),
    ],
  },
  consumer: {
    title: "Consumer",
    class: "wide",
    cell: ({ consumer }) => (consumer ? h("a", { href: links.workflow(consumer) }, consumer) : NONE),
  },
  reason: {
    title: "Reason",
    class: "grow wide",
    cell: (letter) => [
      h("span.clip", { title: letter.reason }, letter.reason),
      h("small", KINDS[letter.kind]),
    ],
  },
  status: { title: "Status", cell: (letter) => badge(letter.status) },
  died: { title: "Died", class: "number wide", cell: (letter) => when(letter.last_failed_at) },
};
