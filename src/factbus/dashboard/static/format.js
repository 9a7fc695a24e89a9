// Figures and times as text. A figure that does not exist is a dash, never a zero.

export const NONE = "–";

export const count = (number) => number?.toLocaleString("en") ?? NONE;
export const atLeast = (number, more) => `${count(number)}${more ? "+" : ""}`;
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);
const short = (number, digits) => Number(number.toFixed(digits));

/** The end of an axis: a round number at or above `highest`. From 2 up, its half is whole. */
export function ceiling(highest) {
  const unit = 10 ** Math.floor(Math.log10(highest));
  const steps = unit === 1 ? [2, 4, 6, 8, 10] : [1, 1.2, 1.6, 2, 3, 4, 6, 8, 10];
  return unit * steps.find((times) => times * unit >= highest);
}

/** Only a perfect rate reads 100%, and only a rate of nothing 0%. */
export function percent(rate) {
  if (rate === null || rate === undefined) return NONE;
  return `${rate % 1 ? Math.min(Math.max(short(rate * 100, 1), 0.1), 99.9) : rate * 100}%`;
}

export function duration(seconds) {
  if (seconds === null || seconds === undefined) return NONE;
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 120) return `${short(seconds, seconds < 10 ? 2 : 1)} s`;
  return seconds < 7200 ? `${short(seconds / 60, 1)} min` : `${short(seconds / 3600, 1)} h`;
}

export const secondsBetween = (start, end) => (new Date(end) - new Date(start)) / 1000;

export function ago(time) {
  const seconds = secondsBetween(time, new Date());
  const units = { d: 86400, h: 3600, min: 60, s: 1 };
  const [unit, size] = Object.entries(units).find(([, each]) => Math.abs(seconds) >= each) ?? [];
  if (Math.abs(seconds) < 5) return "just now";
  const amount = `${Math.floor(Math.abs(seconds) / size)} ${unit}`;
  return seconds < 0 ? `in ${amount}` : `${amount} ago`;
}

export const clock = (time) => new Date(time).toISOString().slice(11, 16);
export const moment = (time) => `${new Date(time).toISOString().slice(0, 19).replace("T", " ")} UTC`;
