// JSON whose numbers keep their digits: a balance or an id can have more than JavaScript's own numbers hold.

/**
 * @param {string} text
 * @returns {unknown}
 */
export function parse(text) {
  /** @type {(key: string, value: unknown, context?: { source?: string }) => unknown} */
  const exact = (_, value, context) => {
    const digits = context?.source ?? "";
    const isRounded = typeof value === "number" && digits.length > 15 && String(value) !== digits;
    return isRounded && JSON.rawJSON ? JSON.rawJSON(digits) : value;
  };
  return JSON.parse(text, exact);
}

/**
 * What a person has typed: JSON if it is, and otherwise text, such as `30s`.
 * @param {string} text
 */
export function typed(text) {
  try {
    return parse(text);
  } catch {
    return text.trim();
  }
}

/**
 * A value's JSON. Characters that do not show, or that reorder their neighbours, are spelled out.
 * @param {unknown} value
 * @param {number} indent
 */
export function show(value, indent = 0) {
  const spell = (/** @type {string} */ character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return (JSON.stringify(value, null, indent) ?? "").replace(
    /[\u007f-\u009f\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]/g,
    spell,
  );
}
