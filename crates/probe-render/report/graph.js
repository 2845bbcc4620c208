// The graph's section: its switches and search, the picture, and the panel beside it.

/** @type {[purpose: Purpose, label: string][]} */
const SWITCHES = [
  ["test", "Tests"],
  ["config", "Configs"],
  ["example", "Examples"],
];

/** @type {() => HTMLElement[]} */
const purposeSwitches = () => {
  const sources = new Map(tally(data.purposes.slice(0, data.imports.length)));
  return SWITCHES.map(([purpose, label]) => {
    const files = element("span", "dim", count(sources.get(purpose) ?? 0, "file"));
    return checkbox("with", purpose, label, files);
  });
};

/** @type {(graph: Graph) => string} */
const graphCaption = (graph) => {
  const added = SWITCHES.filter(([purpose]) => chosenWords("with").includes(purpose));
  const code = ["Shipped code", ...added.map(([, label]) => label.toLowerCase())].join(", ");
  const left = graph.links.length - mainLinks(graph).length;
  const totals = `${code}: ${count(graph.groups.length, groupNoun)} and ${count(graph.links.length, "link")}.`;
  const rest = `Choose a ${groupNoun} for all its links: ${left} of under ${HEAVY} imports are left out until then.`;
  return left > 0 ? `${totals} ${rest}` : totals;
};

/** @type {() => Child[]} */
const graphSection = () => {
  if (data.imports.length === 0) return [note("No source files were read."), failureCaveat()];
  const [caption, canvas] = [note(), element("div", "canvas")];
  const panel = fill(element("div", "panel"), { id: "package" }, []);
  let graph = graphOf([]);
  let redraw = () => {};
  watch(["with"], () => {
    graph = graphOf(["shipped", ...chosenWords("with")]);
    redraw = drawGraph(canvas, graph);
    fill(caption, {}, [graphCaption(graph)]);
  });
  watch(["with", "find", "package"], () => {
    fill(panel, {}, groupPanel(graph)).scrollTop = 0;
    redraw();
  });
  new ResizeObserver(() => redraw()).observe(canvas);
  const controls = element("div", "controls", searchBox("find", `Search ${groupNoun}s`), ...purposeSwitches());
  return [controls, caption, failureCaveat(), element("div", "graph", panel, canvas)];
};
