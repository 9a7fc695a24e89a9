// Calls the API.
import { url } from "./links.js";

const PATIENCE_MS = 45_000;

export const get = (path, query) => call(url(`/api/${path}`, query), {});

export const post = (path, body = {}) =>
  call(`/api/${path}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

async function call(address, options) {
  let response, text;
  try {
    response = await fetch(address, { ...options, signal: AbortSignal.timeout(PATIENCE_MS) });
    text = await response.text();
  } catch {
    throw new Error("The dashboard's server does not answer. Is `factbus dashboard` still running?");
  }
  // The overview holds no payload, and thousands of small numbers.
  const answer = JSON.parse(text, address === "/api/health" ? undefined : exactly);
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}

/** A number that JavaScript would round keeps its digits, and `JSON.stringify` writes them back. */
function exactly(_, value, context) {
  if (typeof value !== "number" || context.source.replace(/\.0$/, "") === String(value)) return value;
  return JSON.rawJSON(context.source);
}
