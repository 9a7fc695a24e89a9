// Keeps one value fresh while the tab is visible.

const EVERY_MS = 3000;

export class Live {
  data = null;
  error = null;
  loadedAt = null;
  #load;
  #changed;
  #timer;
  #turn = 0;

  constructor(load, changed) {
    this.#load = load;
    this.#changed = changed;
  }

  async refresh() {
    this.stop();
    const turn = this.#turn;
    const started = performance.now();
    const outcome = await this.#load().then(
      (data) => ({ data, error: null, loadedAt: new Date() }),
      (error) => ({ error }),
    );
    if (turn !== this.#turn) return;
    Object.assign(this, outcome);
    // A slow query is a costly one, so it is asked less often.
    const wait = this.error ? EVERY_MS : Math.max(EVERY_MS, 5 * (performance.now() - started));
    this.#timer = setTimeout(() => document.hidden || this.refresh(), wait);
    this.#changed();
  }

  stop() {
    this.#turn += 1;
    clearTimeout(this.#timer);
  }
}
