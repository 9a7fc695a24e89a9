// Builds elements and updates them in place. A string only ever becomes a text node or an attribute.

const SVG_TAGS = new Set(["svg", "path", "rect"]);
const listenersOf = new WeakMap();

/** `h("a.link", { href, onclick }, "text")`. Attributes are optional, and null or false leaves a thing out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag || "div");
  const given = children[0]?.constructor === Object ? children.shift() : {};
  const { class: more, style = {}, ...attributes } = given;
  const names = [...classes, more].filter(Boolean).join(" ");
  const listeners = {};
  if (names) element.setAttribute("class", names);
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) listeners[name] = value;
    else if (present(value)) element.setAttribute(name, value === true ? "" : value);
  }
  listen(element, listeners);
  element.append(...nodes(children));
  return element;
}

/** Makes `parent` show `children`, and keeps the focus, selection and scroll of whatever stays. */
export function patch(parent, children) {
  const focused = document.activeElement;
  arrange(parent, children);
  if (focused !== document.activeElement) focused.focus({ preventScroll: true }); // a row that moved lost it
}

function arrange(parent, children) {
  const wanted = nodes([children]);
  const keys = new Set(wanted.map(keyOf));
  for (const old of [...parent.childNodes]) if (keyOf(old) && !keys.has(keyOf(old))) old.remove();
  const keyed = new Map([...parent.childNodes].filter(keyOf).map((old) => [keyOf(old), old]));
  let cursor = parent.firstChild;
  for (const fresh of wanted) {
    const old = keyOf(fresh) ? keyed.get(keyOf(fresh)) : cursor && !keyOf(cursor) && cursor;
    const kept = old && old.nodeName === fresh.nodeName ? update(old, fresh) : fresh;
    if (kept === cursor) cursor = cursor.nextSibling;
    else if (old && old === cursor) {
      cursor = cursor.nextSibling;
      old.replaceWith(kept);
    } else parent.insertBefore(kept, cursor);
  }
  while (cursor) {
    const surplus = cursor;
    cursor = cursor.nextSibling;
    surplus.remove();
  }
}

function update(old, fresh) {
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return old;
  }
  const names = new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()]);
  names.delete("open"); // the reader decides that
  for (const name of names) {
    const value = fresh.getAttribute(name);
    if (value === old.getAttribute(name)) continue;
    if (name === "style")
      old.style.cssText = fresh.style.cssText; // the CSP forbids the attribute
    else if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
    if (name === "value" && old.nodeName === "INPUT") old.value = value ?? "";
    if (name === "selected") old.selected = value !== null;
  }
  if (old.type === "checkbox") old.checked = fresh.checked;
  listen(old, listenersOf.get(fresh));
  arrange(old, [...fresh.childNodes]);
  return old;
}

function listen(element, listeners) {
  for (const name in listenersOf.get(element)) element[name] = null;
  listenersOf.set(element, listeners);
  // A handler that returned false would cancel its event, and so swallow a key.
  for (const name in listeners) element[name] = (event) => void listeners[name](event);
}

const present = (value) => value !== null && value !== undefined && value !== false;
const keyOf = (node) => node.dataset?.key;
const nodes = (children) =>
  children
    .flat(Infinity)
    .filter(present)
    .map((child) => (child instanceof Node ? child : document.createTextNode(child)));
