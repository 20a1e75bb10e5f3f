// Numbers and times, for people.

const WHOLE = new Intl.NumberFormat("en");
const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
/** @type {[string, number][]} */
const SPANS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
];

/** @param {number} number */
export function whole(number) {
  return WHOLE.format(number);
}

/** @param {number} number */
export function short(number) {
  return SHORT.format(number < 100 ? Math.round(number * 10) / 10 : number);
}

/**
 * @param {number} count
 * @param {string} one
 * @param {string} many
 */
export function counted(count, one, many = `${one}s`) {
  return `${whole(count)} ${count === 1 ? one : many}`;
}

/** @param {number} size */
export function bytes(size) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(size, 1)) / 10));
  const amount = size / 1024 ** power;
  return `${amount.toFixed(power > 0 && amount < 10 ? 1 : 0)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/** @param {number} milliseconds */
export function span(milliseconds) {
  const length = Math.max(milliseconds, 0);
  const [unit, size] = SPANS.find(([, size]) => length >= 2 * size) ?? ["s", 1_000];
  return `${whole(Math.floor(length / size))} ${unit}`;
}

/**
 * How far a time is from now.
 * @param {number} time
 * @param {number} now
 */
export function ago(time, now) {
  if (Math.abs(now - time) < 1_000) return "just now";
  return time > now ? `in ${span(time - now)}` : `${span(now - time)} ago`;
}

/**
 * A time in UTC, as the logs have it. What no calendar holds is shown as its number.
 * @param {unknown} time
 */
export function moment(time) {
  const date = new Date(typeof time === "number" ? time : Number.NaN);
  return Number.isNaN(date.getTime())
    ? JSON.stringify(time)
    : `${date.toISOString().replace("T", " ").slice(0, -5)} UTC`;
}

/** @param {string} name */
export function words(name) {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
}

/** @param {number[]} numbers */
export function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}

/**
 * A record's own entry: a user's name for something can be `constructor`.
 * @template T
 * @param {Record<string, T> | undefined} record
 * @param {string} name
 */
export function own(record, name) {
  return record && Object.hasOwn(record, name) ? record[name] : undefined;
}
