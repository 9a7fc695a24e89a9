// Draws the page at the current address, and keeps it live.
import { get } from "./api.js";
import { h, patch } from "./dom.js";
import { onShortcut } from "./keyboard.js";
import { Live } from "./live.js";
import { currentQuery, followClick } from "./navigation.js";
import { banners } from "./parts/banners.js";
import { sidebar } from "./parts/sidebar.js";
import { failure, loading } from "./parts/states.js";
import { pageAt } from "./routes.js";

const main = document.getElementById("page");
const health = new Live(() => get("health"), draw);
let page, content, path, refiltering;

function draw() {
  const needed = page.needsHealth ? [content, health] : [content];
  const missing = needed.filter((each) => !each.data);
  const error = missing.find((each) => each.error)?.error;
  const stale = [health, content].find((each) => each.error && !missing.includes(each));
  patch(document.getElementById("sidebar"), sidebar(page.section, health));
  patch(document.getElementById("banners"), banners(health.data, !error && stale));
  // A change of filter keeps the old rows for now, so that the control that made it keeps the focus.
  if (refiltering && !content.data && !content.error) return;
  const view = missing.length ? (error ? failure(error) : loading()) : page.view(content.data, health.data);
  patch(main, h("div", { "data-key": path }, view));
}

async function open() {
  const [arriving, moved] = [!page, path !== location.pathname];
  path = location.pathname;
  page = pageAt(path, currentQuery());
  document.title = `${page.title} · factbus`;
  content?.stop();
  refiltering = !moved;
  const opened = (content = new Live(page.load, draw));
  main.ariaBusy = "true";
  draw();
  if (moved && !arriving) {
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  await opened.refresh();
  if (opened === content) main.ariaBusy = "false";
}

function refresh() {
  health.refresh();
  content.refresh();
}

addEventListener("popstate", open);
addEventListener("factbus:moved", open);
addEventListener("factbus:redraw", draw);
addEventListener("factbus:reload", refresh);
addEventListener("click", followClick);
addEventListener("keydown", onShortcut);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
health.refresh();
open();
