// Replays and discards dead letters: one at a click, or thousands with a question and a progress bar.
import { get, post } from "../api.js";
import { h } from "../dom.js";
import { capital, count, plural } from "../format.js";
import { links } from "../links.js";
import { reload } from "../navigation.js";
import { Dialog } from "./dialog.js";
import { prose } from "./states.js";
import { toast } from "./toast.js";

const BATCH = 100;
const MOST_FAILURES_SHOWN = 20;
const WARNINGS = {
  replay: "They go out under today's config, the oldest first, each with the delivery key that it had.",
  discard: "A discarded letter can be read until it expires, but never replayed.",
};

export const replayable = (letter) => ["pending", "exhausted"].includes(letter.status);

export async function replayOne(letter, options) {
  try {
    const { results } = await post("dead-letters/replay", { ids: [letter.id], ...options });
    const [{ outcome, detail }] = results;
    toast(`${outcome}: ${detail}.`, outcome === "failed" ? "bad" : "good");
  } catch (error) {
    toast(error.message, "bad");
  }
  reload();
}

/** `action` is "replay" or "discard". `chosen` is a list of letters, the latest first, or a filter. */
export async function handleMany(action, chosen) {
  const dialog = new Dialog();
  try {
    const letters = (Array.isArray(chosen) ? chosen : await collect(chosen, dialog)).filter(replayable);
    const question = `${capital(action)} ${plural(letters.length, "dead letter")}?`;
    if (!letters.length) return dialog.show(`Nothing to ${action}`, "None of them is waiting.", "Close");
    const kind = action === "replay" ? "primary" : "danger";
    if (!dialog.open || !(await dialog.ask(question, WARNINGS[action], capital(action), kind))) return;
    report(dialog, await work(action, letters.map((each) => each.id).reverse(), dialog));
  } catch (error) {
    dialog.show("It stopped", prose(`${capital(error.message)} It is safe to run it again.`), "Close");
  } finally {
    reload();
  }
}

/** Taken whole before any is replayed, so that one that dies again is not met again. */
async function collect(filter, dialog) {
  const letters = [];
  let cursor;
  do {
    dialog.show("Counting dead letters", `${count(letters.length)} so far.`, "Cancel");
    const page = await get("dead-letters", { ...filter, limit: 500, cursor });
    letters.push(...page.dead_letters);
    cursor = page.cursor;
  } while (cursor && dialog.open);
  return letters;
}

async function work(action, ids, dialog) {
  const results = [];
  let waiting = ids;
  while (waiting.length && dialog.open) {
    const bar = h("progress", { max: ids.length, value: results.length });
    dialog.show(`${capital(action)}ing`, [bar, `${count(results.length)} of ${count(ids.length)}`], "Stop");
    const answer = await post(`dead-letters/${action}`, { ids: waiting.slice(0, BATCH) });
    results.push(...answer.results);
    waiting = [...answer.remaining, ...waiting.slice(BATCH)];
  }
  return results;
}

function report(dialog, results) {
  const byOutcome = Object.groupBy(results, (each) => each.outcome);
  const counts = Object.entries(byOutcome).map(([outcome, all]) => `${count(all.length)} ${outcome}`);
  if (!byOutcome.failed || !dialog.open) {
    dialog.close();
    return toast(`${counts.join(", ")}.`, byOutcome.failed ? "bad" : "good");
  }
  const line = ({ id, detail }) =>
    h("li", h("a", { href: links.letter(id), onclick: () => dialog.close() }, detail));
  const failures = h("ul", byOutcome.failed.slice(0, MOST_FAILURES_SHOWN).map(line));
  dialog.show("Some stay open", [`${counts.join(", ")}.`, failures], "Close");
}
