// A modal dialog whose content changes as its work goes on.
import { h, patch } from "../dom.js";

export class Dialog {
  #element = h("dialog", { "aria-labelledby": "dialog-title", onclose: () => this.#element.remove() });

  constructor() {
    document.body.append(this.#element);
    this.#element.showModal();
  }

  /** False once it was dismissed, by a button or by Escape. */
  get open() {
    return this.#element.open;
  }

  close() {
    this.#element.close();
  }

  /** The focus goes to the button that dismisses it, so that a stray Enter changes nothing. */
  show(title, content, dismissal, action) {
    const dismiss = h("button", { onclick: () => this.close() }, dismissal);
    const footer = h("footer", dismiss, action);
    patch(this.#element, [h("h2", { id: "dialog-title" }, title), h("div", content), footer]);
    this.#element.querySelector("footer button").focus();
  }

  /** Resolves to whether the user went ahead. */
  ask(title, content, label, kind) {
    return new Promise((resolve) => {
      this.#element.addEventListener("close", () => resolve(false));
      this.show(title, content, "Cancel", h("button", { class: kind, onclick: () => resolve(true) }, label));
    });
  }
}
