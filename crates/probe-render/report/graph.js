// The packages in rows: each stands above all that it imports, but for the links that close a loop.

const LETTER_WIDTH = 7.3;
const NODE_HEIGHT = 24;
const GAP = 10;
const LEVEL_GAP = 26;

/** @type {(section: HTMLElement) => void} */
const showGraph = (section) => {
  const { nodes, edges } = data.picture;
  const areFolders = nodes.every((node) => node.kind === "folder");
  const noun = areFolders ? "folder" : "package";
  section.querySelector("h2")?.replaceChildren(areFolders ? "Folder graph" : "Package graph");
  const index = new Map(nodes.map((node, number) => [node.id, number]));
  const links = edges.map((edge) => ({ ...edge, start: index.get(edge.from) ?? 0, end: index.get(edge.to) ?? 0 }));
  const below = nodes.map((_, number) => links.filter((link) => link.start === number));
  const above = nodes.map((_, number) => links.filter((link) => link.end === number));
  const linked = nodes.map((_, number) => number).filter((number) => below[number].length + above[number].length > 0);
  const alone = nodes.map((_, number) => number).filter((number) => !linked.includes(number));
  const levels = [...new Set(linked.map((number) => data.levels[number]))].sort((left, right) => right - left);

  // A link that a longer way implies is drawn only for the chosen node.
  /** @type {Set<number>[]} */
  const further = nodes.map(() => new Set());
  for (const number of linked.toSorted((left, right) => data.levels[left] - data.levels[right])) {
    for (const { end } of below[number].filter((link) => data.levels[link.end] < data.levels[number])) {
      below[end].forEach((next) => data.levels[next.end] < data.levels[end] && further[number].add(next.end));
      further[end].forEach((next) => further[number].add(next));
    }
  }

  const width = Math.max(section.clientWidth - 44, 640);
  const boxes = nodes.map((node) => ({ x: 0, y: 0, width: Math.ceil(visible(node.label).length * LETTER_WIDTH) + 16 }));
  /** @type {(number: number) => number} */
  const centre = (number) => boxes[number].x + boxes[number].width / 2;
  let top = 2;
  for (const level of [...levels.map((each) => linked.filter((number) => data.levels[number] === each)), alone]) {
    /** @type {(number: number) => number} */
    const pull = (number) => above[number].reduce((sum, link) => sum + centre(link.start), 0) / (above[number].length || 1);
    const waiting = level.toSorted((left, right) => pull(left) - pull(right));
    while (waiting.length > 0) {
      let used = 0;
      const fitting = waiting.findIndex((number) => (used += boxes[number].width + GAP) > width);
      const row = waiting.splice(0, fitting < 0 ? waiting.length : Math.max(fitting, 1));
      let x = Math.max(2, (width - row.reduce((sum, number) => sum + boxes[number].width + GAP, -GAP)) / 2);
      for (const number of row) {
        Object.assign(boxes[number], { x, y: top });
        x += boxes[number].width + GAP;
      }
      top += NODE_HEIGHT + GAP;
    }
    top += level.length > 0 ? LEVEL_GAP : 0;
  }

  const curves = links.map(({ start, end, type_only: isOfTypes }) => {
    const isDown = boxes[end].y > boxes[start].y;
    const [from, to] = [boxes[start].y + (isDown ? NODE_HEIGHT : 0), boxes[end].y + (isDown ? 0 : NODE_HEIGHT)];
    const middle = (from + to) / 2;
    const kinds = [further[start].has(end) && "implied", isOfTypes && "types", !isDown && "up"].filter(Boolean);
    // A link that passes other rows bows out, so that it does not hide behind the nodes between.
    const isStraight = Math.abs(centre(start) - centre(end)) < 60;
    const bow = isStraight ? Math.min(Math.abs(to - from) - LEVEL_GAP - GAP, 240) * (isDown ? 0.8 : -0.8) - (isDown ? 0 : 16) : 0;
    const path = `M${centre(start)} ${from}C${centre(start) + bow} ${middle} ${centre(end) + bow} ${middle} ${centre(end)} ${to}`;
    return shape("path", { class: ["link", ...kinds].join(" "), d: path });
  });
  const labels = nodes.map((node, number) =>
    shape(
      "g",
      { class: "node", transform: `translate(${boxes[number].x} ${boxes[number].y})`, tabindex: 0, role: "button" },
      shape("rect", { width: boxes[number].width, height: NODE_HEIGHT, rx: 5 }),
      shape("text", { x: boxes[number].width / 2, y: 16, "text-anchor": "middle" }, node.label),
    ),
  );
  const canvas = shape("svg", { width, height: Math.max(top - LEVEL_GAP, 0) }, ...curves, ...labels);
  const details = element("div", "");

  let chosen = -1;
  /** @type {(number: number) => void} */
  const choose = (number) => {
    chosen = chosen === number ? -1 : number;
    canvas.classList.toggle("selecting", chosen >= 0);
    labels.forEach((label, other) => {
      label.classList.toggle("chosen", other === chosen);
      label.classList.toggle("below", above[other].some((link) => link.start === chosen));
      label.classList.toggle("above", below[other].some((link) => link.end === chosen));
    });
    curves.forEach((curve, at) => {
      curve.classList.toggle("below", links[at].start === chosen);
      curve.classList.toggle("above", links[at].end === chosen);
    });
    details.replaceChildren();
    if (chosen < 0) return;
    /** @type {(title: string, classes: string, own: typeof links, side: "start" | "end") => HTMLElement} */
    const column = (title, classes, own, side) => {
      const rows = pagedList(own.toSorted((left, right) => right.imports - left.imports), (link) => [
        element("code", "", nodes[link[side]].label),
        tag(count(link.imports, link.type_only ? "type import" : "import")),
        link.on_loop && tag("on a loop", "error"),
      ]);
      return element("div", "", element("h3", classes, `${title} ${count(own.length, noun)}`), rows);
    };
    const { id, label, files } = nodes[chosen];
    const search = fill(element("a", "", count(files, "file")), { href: `#search=${encodeURIComponent(id === "." ? "" : `${id}/`)}` }, []);
    const columns = [column("Imports", "below", below[chosen], "end"), column("Imported by", "above", above[chosen], "start")];
    details.append(element("h3", "", `${label}: `, search), element("div", "columns", ...columns));
  };
  labels.forEach((label, number) => {
    label.addEventListener("click", () => choose(number));
    label.addEventListener("keydown", (event) => event.key === "Enter" && choose(number));
  });

  const legend = `${count(nodes.length, noun)} and ${count(links.length, "link")}. Each ${noun} stands above what it imports; ` +
    `red links point up and close a loop, and dashed ones are types only. Choose a ${noun} to see all its links.`;
  section.append(element("p", "dim", legend), element("div", "canvas", canvas), details);
};
