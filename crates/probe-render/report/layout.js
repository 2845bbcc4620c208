// Puts the groups in rows: each stands above all that it imports, but for the links that close a loop.

/**
 * For each group, those that must stand below it. Links are taken heaviest first, so the lightest of a loop is left.
 * @type {(links: Link[]) => number[][]}
 */
const withoutLoops = (links) => {
  /** @type {number[][]} */
  const below = allGroups.map(() => []);
  for (const { from, to } of links) {
    const reached = new Set([to]);
    reached.forEach((group) => below[group].forEach((next) => reached.add(next)));
    if (!reached.has(from)) below[from].push(to);
  }
  return below;
};

/**
 * For each group, the length of its longest way down.
 * @type {(below: number[][]) => number[]}
 */
const levelsOf = (below) => {
  /** @type {number[]} */
  const levels = [];
  /** @type {(group: number) => number} */
  const levelOf = (group) => (levels[group] ??= Math.max(-1, ...below[group].map(levelOf)) + 1);
  return allGroups.map(levelOf);
};

/**
 * Sorts each row so that its groups stand near those that they have heavy links with.
 * @type {(rows: number[][], graph: Graph) => void}
 */
const untangle = (rows, { outgoing, incoming }) => {
  /** From 0 at the left of a row to 1 at its right. */
  const places = allGroups.map(() => 0.5);
  /** @type {(group: number) => number} */
  const pull = (group) => {
    const links = [...outgoing[group], ...incoming[group]];
    const sum = links.reduce((sum, { from, to, weight }) => sum + weight * places[from === group ? to : from], 0);
    return sum / links.reduce((sum, link) => sum + link.weight, 0);
  };
  for (const row of [...rows, ...rows.toReversed(), ...rows]) {
    row.sort((left, right) => pull(left) - pull(right));
    row.forEach((group, position) => (places[group] = (position + 0.5) / row.length));
  }
};

/**
 * The groups that have links, from the top row down.
 * @type {(graph: Graph) => number[][]}
 */
const rowsOf = (graph) => {
  const levels = levelsOf(withoutLoops(graph.links));
  const linked = graph.groups.filter((group) => graph.outgoing[group].length + graph.incoming[group].length > 0);
  const descending = [...new Set(linked.map((group) => levels[group]))].sort((left, right) => right - left);
  const rows = descending.map((level) => linked.filter((group) => levels[group] === level));
  untangle(rows, graph);
  return rows;
};
