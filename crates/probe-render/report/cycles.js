// The groups of files that load each other.

/** @type {(edge: CycleEdge) => Child[]} */
const cycleEdgeRow = (edge) => [fileLink(edge.from, edge.line), " → ", fileLink(edge.to)];

/** @type {(cycle: Cycle, isOpen: boolean) => HTMLElement} */
const cycleDetails = ({ files, shortest_loop: loop, cut }, isOpen) => {
  const size = element("b", "", count(files.length, "file"));
  const details = element(
    "details",
    "",
    element("summary", "", size, " around ", element("code", "", loop[0].from)),
    titledList("", "Shortest loop", loop, cycleEdgeRow),
    titledList("", `To break it, cut ${count(cut.length, "import")}`, cut, cycleEdgeRow),
    titledList("", "Files", files, (file) => [fileLink(file)]),
  );
  details.open = isOpen;
  return details;
};

/** @type {() => Child[]} */
const cyclesSection = () => {
  if (!data.cycles) return [notKnown("the cycles are")];
  const { cycles } = data.cycles;
  if (cycles.length === 0) return [note("No files were found to load each other."), failureCaveat()];
  return [
    note(`${count(cycles.length, "group")} of files that load each other, the largest first.`),
    pagedList(cycles, (cycle) => [cycleDetails(cycle, cycles.length === 1)], SHORT_PAGE),
  ];
};
