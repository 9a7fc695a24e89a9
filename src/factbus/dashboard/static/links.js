// The address of every page. An id may hold any character, so it goes in the query.

export function url(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => (value ?? "") !== "");
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

export const pick = (query, ...names) => Object.fromEntries(names.map((name) => [name, query[name]]));

export const links = {
  workflow: (name) => `/workflows/${encodeURIComponent(name)}`,
  map: (query) => url("/map", query),
  events: (query) => url("/events", query),
  trace: (id) => url("/trace", { id }),
  incident: (name) => url("/incident", { name }),
  letters: (query) => url("/dead-letters", query),
  letter: (id) => `/dead-letters/${encodeURIComponent(id)}`,
};
