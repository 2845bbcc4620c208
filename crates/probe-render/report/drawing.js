// The picture of a graph. The browser lays out the rows, and the links are drawn to where the nodes then are.

/** More rows than this stand closer together. */
const MANY_ROWS = 9;

/** @type {(graph: Graph, nodes: Map<number, HTMLElement>) => Child[]} */
const nodeRows = (graph, nodes) => {
  const rows = rowsOf(graph);
  const linked = new Set(rows.flat());
  const alone = graph.groups.filter((group) => !linked.has(group));
  /** @type {(groups: number[], classes: string) => HTMLElement} */
  const row = (groups, classes) => element("div", classes, ...groups.map((group) => nodes.get(group)));
  return [
    element("div", rows.length > MANY_ROWS ? "levels close" : "levels", ...rows.map((groups) => row(groups, "level"))),
    alone.length > 0 && element("div", "alone", note("Without links"), row(alone, "level")),
  ];
};

/**
 * Marks the chosen group and those around it, and what the search finds. The others fade.
 * @type {(graph: Graph, nodes: Map<number, HTMLElement>, group: number) => void}
 */
const markNodes = (graph, nodes, group) => {
  const isChosen = nodes.has(group);
  const marks = Object.entries({
    below: isChosen ? graph.outgoing[group].map((link) => link.to) : [],
    above: isChosen ? graph.incoming[group].map((link) => link.from) : [],
    indirect: isChosen ? indirectUsers(graph, group).map(([user]) => user) : [],
    found: chosen("find") ? foundGroups() : [],
  });
  nodes.forEach((node, other) => {
    const classes = marks.filter(([, groups]) => groups.includes(other)).map(([mark]) => mark);
    const isFaded = (isChosen || chosen("find")) && other !== group && classes.length === 0;
    node.className = ["node", ...(isFaded ? ["faded"] : classes)].join(" ");
    node.ariaCurrent = other === group ? "true" : null;
  });
};

/**
 * Fills the canvas with a graph's nodes. Returns the function that draws its marks and links as they now are.
 * @type {(canvas: HTMLElement, graph: Graph) => () => void}
 */
const drawGraph = (canvas, graph) => {
  const nodes = new Map(graph.groups.map((group) => [group, groupLink(group, "node")]));
  const sheet = shape("svg", { "aria-hidden": "true" });
  fill(canvas, {}, [sheet, ...nodeRows(graph, nodes)]);
  return () => {
    const group = chosenGroup();
    const own = graph.links.filter(({ from, to }) => [from, to].includes(group));
    const links = nodes.has(group) ? own : mainLinks(graph);
    markNodes(graph, nodes, group);
    if (canvas.isConnected) fill(sheet, {}, drawnLinks(links, nodes, canvas.clientWidth, group));
  };
};
