// The links between groups, from the imports of the files that are switched on.

/** A link of this many imports is always drawn. */
const HEAVY = 10;
/** With more links than this, the lightest are drawn only for the chosen group. */
const MOST_LINKS = 120;

/**
 * Heaviest first. An import of a folder has an edge for each member, and counts once.
 * @type {(files: number[]) => Link[]}
 */
const linksOf = (files) => {
  /** @type {Map<string, Link>} */
  const links = new Map();
  const counted = new Set();
  for (const file of files) {
    for (const [line, target, remark] of data.imports[file]) {
      if (typeof target !== "number") continue;
      const [from, to] = [data.group_of[file], data.group_of[target]];
      if (from === to) continue;
      const link = links.get(`${from} ${to}`) ?? { from, to, weight: 0, isOfTypes: true };
      const statement = `${file} ${line} ${to}`;
      if (!counted.has(statement)) link.weight += 1;
      link.isOfTypes &&= remark === "type";
      counted.add(statement);
      links.set(`${from} ${to}`, link);
    }
  }
  return [...links.values()].sort((left, right) => right.weight - left.weight);
};

/** @type {(links: Link[], end: "from" | "to") => Link[][]} */
const linksBy = (links, end) => {
  /** @type {Link[][]} */
  const lists = allGroups.map(() => []);
  links.forEach((link) => lists[link[end]].push(link));
  return lists;
};

/** @type {(purposes: string[]) => Graph} */
const graphOf = (purposes) => {
  const files = [...data.imports.keys()].filter((file) => purposes.includes(data.purposes[file]));
  const links = linksOf(files);
  const present = new Set([...files.map((file) => data.group_of[file]), ...links.map((link) => link.to)]);
  const groups = allGroups.filter((group) => present.has(group));
  return { groups, links, outgoing: linksBy(links, "from"), incoming: linksBy(links, "to") };
};

/**
 * The links to draw while nothing is chosen: all but the lightest, and of those each group's heaviest.
 * @type {(graph: Graph) => Link[]}
 */
const mainLinks = ({ links, outgoing, incoming }) => {
  const least = Math.min((links[MOST_LINKS]?.weight ?? 0) + 1, HEAVY);
  return links.filter((link) => link.weight >= least || [outgoing[link.from][0], incoming[link.to][0]].includes(link));
};

/**
 * The groups that reach one only by way of others, the nearest first, each with the next group on its way.
 * @type {(graph: Graph, group: number) => [user: number, through: number][]}
 */
const indirectUsers = (graph, group) => {
  const steps = new Map([[group, group]]);
  for (const reached of steps.keys()) {
    graph.incoming[reached].forEach(({ from }) => steps.has(from) || steps.set(from, reached));
  }
  return [...steps].filter(([, through]) => through !== group);
};
