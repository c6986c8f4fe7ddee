// Puts rooms without measurements on a grid, so that those which share a door lie side by side.

import { bounds, distance, least, subtract } from "./geometry.js";

const MOST_TO_POLISH = 40;
const TRIES = 6000;
const remembered = new Map();

/** A [column, row] for each of `count` rooms. Each link is a pair of their numbers. */
export function arrange(count, links, columns) {
  const key = JSON.stringify([count, links, columns]);
  if (!remembered.has(key)) {
    const rows = Math.ceil(count / columns) + 1;
    const grid = Array.from({ length: columns * rows }, (_, n) => [n % columns, Math.floor(n / columns)]);
    let cells = nearNeighbours(count, links, grid);
    if (count <= MOST_TO_POLISH) cells = polished(cells, links, grid);
    const [first] = bounds(cells);
    remembered.set(
      key,
      cells.map((cell) => subtract(cell, first)),
    );
  }
  return remembered.get(key);
}

/** From the best connected room outwards, each takes the free cell that is nearest to its neighbours. */
function nearNeighbours(count, links, grid) {
  const nodes = Array.from({ length: count }, () => ({ neighbours: [] }));
  for (const [a, b] of links) (nodes[a].neighbours.push(nodes[b]), nodes[b].neighbours.push(nodes[a]));
  const [free, centre] = [new Set(grid), grid.at(-1).map((last) => last / 2)];
  const pull = (node, cell) =>
    node.neighbours.reduce((sum, other) => sum + (other.cell ? distance(cell, other.cell) ** 2 : 0), 0) +
    0.05 * distance(cell, centre);
  for (const first of nodes.toSorted((a, b) => b.neighbours.length - a.neighbours.length)) {
    const queue = new Set(first.cell ? [] : [first]);
    for (const node of queue) {
      free.delete((node.cell = least([...free], (cell) => pull(node, cell))));
      for (const other of node.neighbours) if (!other.cell) queue.add(other);
    }
  }
  return nodes.map((node) => node.cell);
}

/** Simulated annealing, with fixed random numbers so that a site always looks the same. */
function polished(start, links, grid) {
  let seed = 1;
  const random = () => (seed = (seed * 16807) % 2147483647) / 2147483647;
  const pick = (items) => items[Math.floor(random() * items.length)];
  let now = { cells: start, cost: untidiness(start, links) };
  let best = now;
  for (let left = TRIES; left > 0; left--) {
    const [from, to] = [pick(now.cells), pick(grid)];
    const cells = now.cells.map((cell) => (cell === from ? to : cell === to ? from : cell));
    const cost = untidiness(cells, links);
    if (cost < now.cost - ((2 * left) / TRIES) * Math.log(random())) now = { cells, cost };
    if (now.cost < best.cost) best = now;
  }
  return best.cells;
}

/** A long link is worst, since it runs behind other rooms. Two that have the same middle cross. */
function untidiness(cells, links) {
  const lengths = links.map(([a, b]) => distance(cells[a], cells[b]));
  const middles = new Set(links.map(([a, b]) => cells[a][0] + cells[b][0] + 1000 * (cells[a][1] + cells[b][1])));
  const [columns, rows] = subtract(...bounds(cells).toReversed());
  const long = lengths.reduce((sum, length) => sum + length + (length > 1.5 ? 4 : 0), 0);
  return long + 2 * (links.length - middles.size) + 0.3 * (columns + 1) * (rows + 1) + 1.2 * rows;
}
