// Which page an address shows, and which section of the sidebar it belongs to.
import { eventsPage } from "./pages/events.js";
import { incidentPage } from "./pages/incident.js";
import { incidentsPage } from "./pages/incidents.js";
import { letterPage } from "./pages/letter.js";
import { lettersPage } from "./pages/letters.js";
import { mapPage } from "./pages/map.js";
import { overviewPage } from "./pages/overview.js";
import { tracePage } from "./pages/trace.js";
import { workflowPage } from "./pages/workflow.js";
import { empty } from "./parts/states.js";

const missingPage = () => ({
  title: "Not found",
  view: () => empty("search", "No such page", "Check the address, or choose a section."),
});

const ROUTES = [
  [/^\/$/, "/", overviewPage],
  [/^\/workflows\/([\w-]+)$/, "/", workflowPage],
  [/^\/map$/, "/map", mapPage],
  [/^\/events$/, "/events", eventsPage],
  [/^\/trace$/, "/events", tracePage],
  [/^\/incidents$/, "/incidents", incidentsPage],
  [/^\/incident$/, "/incidents", incidentPage],
  [/^\/dead-letters$/, "/dead-letters", lettersPage],
  [/^\/dead-letters\/([\w-]+)$/, "/dead-letters", letterPage],
  [/^/, null, missingPage],
];

/** A page has a `title` and `view(data, health)`. It may have `load()`, and may ask for `needsHealth`. */
export function pageAt(path, query) {
  const [pattern, section, create] = ROUTES.find(([each]) => each.test(path));
  return { section, load: async () => ({}), ...create(query, pattern.exec(path)[1]) };
}
