// `/` goes to the page's search box, and j and k step through its rows.

export function onShortcut(event) {
  const typing = event.target.matches("input:not([type=checkbox]), select");
  if (typing || event.metaKey || event.ctrlKey || event.altKey) return;
  const step = { j: 1, k: -1 }[event.key];
  const rows = [...document.querySelectorAll("main a.lead")];
  const here = rows.findIndex((link) => link.closest("tr")?.contains(document.activeElement));
  const target = event.key === "/" ? document.querySelector("main [type=search]") : step && rows[here + step];
  if (!target) return;
  event.preventDefault();
  target.focus();
}
