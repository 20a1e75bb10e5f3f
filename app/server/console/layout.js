// Places a graph in columns, from left to right. A link that passes a column gets a gap of its own there.

export const WIDTH = 168;
export const HEIGHT = 84;
const COLUMN = WIDTH + 72;
const GAP = 24;
const PASSAGE = 12;

/** @typedef {{ column: number, x: number, y: number, height: number, before: Place[], after: Place[] }} Place */

/**
 * The links that close no cycle. Streams have none, and come first; a lookup can point back.
 * @param {GraphLink[]} links
 */
function forward(links) {
  /** @type {GraphLink[]} */
  const kept = [];
  for (const link of links.toSorted((a, b) => Number(a.kind !== "stream") - Number(b.kind !== "stream"))) {
    const reached = new Set([link.to]);
    for (const id of reached) for (const next of kept) if (next.from === id) reached.add(next.to);
    if (!reached.has(link.from)) kept.push(link);
  }
  return kept;
}

/**
 * Each vertex stands right of all that leads to it, and a source just left of its first reader.
 * @param {string[]} ids
 * @param {GraphLink[]} links
 */
function columns(ids, links) {
  /** @type {Map<string, number>} */
  const known = new Map();
  /** @type {(id: string) => number} */
  const of = (id) => {
    const column = known.get(id) ?? Math.max(0, ...links.filter(({ to }) => to === id).map(({ from }) => of(from) + 1));
    known.set(id, column);
    return column;
  };
  return ids.map((id) => {
    const readers = links.filter(({ from }) => from === id).map(({ to }) => of(to));
    return of(id) === 0 && readers.length > 0 ? Math.min(...readers) - 1 : of(id);
  });
}

/**
 * Moves a column's places as near to their neighbours on one side as they can be without touching.
 * @param {Place[]} column
 * @param {"before" | "after"} side
 */
function settle(column, side) {
  const mean = (/** @type {number[]} */ all) => all.reduce((sum, each) => sum + each, 0) / all.length;
  const wishes = column.map((place) => ({
    place,
    y: place[side].length ? mean(place[side].map(({ y }) => y)) : place.y,
  }));
  // Places that would touch form a block, which stands where they want to be on average.
  /** @type {{ top: number, height: number, members: { place: Place, y: number, offset: number }[] }[]} */
  const blocks = [];
  for (const wish of wishes.sort((a, b) => a.y - b.y || a.place.y - b.place.y)) {
    const height = wish.place.height + GAP;
    let block = { top: wish.y - height / 2, height, members: [{ ...wish, offset: height / 2 }] };
    for (let above = blocks.at(-1); above && above.top + above.height > block.top; above = blocks.at(-1)) {
      const shift = above.height;
      const members = [...above.members, ...block.members.map((each) => ({ ...each, offset: each.offset + shift }))];
      block = { top: mean(members.map(({ y, offset }) => y - offset)), height: shift + block.height, members };
      blocks.pop();
    }
    blocks.push(block);
  }
  for (const { top, members } of blocks) for (const { place, offset } of members) place.y = top + offset;
}

/**
 * A place's `x` is its left edge, and its `y` its middle. Each link has a route of places, from its start to its end.
 * @param {string[]} ids
 * @param {GraphLink[]} links
 */
export function layOut(ids, links) {
  const ahead = forward(links);
  /** @type {Place[][]} */
  const grid = [];
  const add = (/** @type {number} */ column, /** @type {number} */ height) => {
    /** @type {Place} */
    const place = { column, x: column * COLUMN, y: 0, height, before: [], after: [] };
    grid[column] = [...(grid[column] ?? []), place];
    return place;
  };
  const places = new Map(columns(ids, ahead).map((column, index) => [ids[index], add(column, HEIGHT)]));
  const at = (/** @type {string} */ id) => /** @type {Place} */ (places.get(id));
  const routes = links.map((link) => {
    const [from, to] = [at(link.from), at(link.to)];
    if (!ahead.includes(link)) return [from, to];
    const passed = Array.from({ length: to.column - from.column - 1 }, (_, step) =>
      add(from.column + step + 1, PASSAGE),
    );
    const route = [from, ...passed, to];
    route.reduce((last, place) => {
      last.after.push(place);
      place.before.push(last);
      return place;
    });
    return route;
  });
  const filled = grid.filter(Boolean);
  for (let round = 0; round < 3; round++) {
    for (const column of filled) settle(column, "before");
    for (const column of filled.toReversed()) settle(column, "after");
  }
  for (const column of filled.slice(2)) settle(column, "before");
  const all = filled.flat();
  const top = Math.min(...all.map(({ y, height }) => y - height / 2));
  for (const place of all) place.y -= top;
  const height = Math.max(...all.map(({ y, height }) => y + height / 2));
  return { at, routes, width: (grid.length - 1) * COLUMN + WIDTH, height };
}
