// Draws links as curves between boxes, with their weights.

/** More links than this are a crowd: they are fainter, and only the heaviest few have a number. */
const [CROWD, NUMBERS_IN_A_CROWD] = [40, 10];
/** Where a number may stand, as shares of its curve, the best first. */
const NUMBER_SPOTS = [0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0.12, 0.88];
/** How far a curve's first and second half may bow to the side to get around boxes, the best first. */
const BOWS = [[0, 0], ...[70, -70, 140, -140, 210, -210].flatMap((bow) => [[bow, 0], [0, bow], [bow, bow]])];

/** @type {(node: HTMLElement) => Box} */
const boxOf = ({ offsetLeft, offsetTop, offsetWidth: width, offsetHeight: height }) => ({
  x: offsetLeft + width / 2,
  y: offsetTop + height / 2,
  width,
  height,
});

/** @type {(one: Box, other: Box) => boolean} */
const overlap = (one, other) =>
  Math.abs(one.x - other.x) * 2 < one.width + other.width && Math.abs(one.y - other.y) * 2 < one.height + other.height;

/** @type {(curve: Curve, share: number) => Point} */
const pointOn = (curve, share) => {
  const rest = 1 - share;
  const factors = [rest ** 3, 3 * rest ** 2 * share, 3 * rest * share ** 2, share ** 3];
  /** @type {(axis: "x" | "y") => number} */
  const along = (axis) => curve.reduce((sum, point, position) => sum + point[axis] * factors[position], 0);
  return { x: along("x"), y: along("y") };
};

/**
 * Where a link meets a box: on the edge that faces its other end, and shifted towards that.
 * @type {(box: Box, other: Box, shift: number) => Point}
 */
const port = (box, other, shift) => ({
  x: box.x + shift + Math.tanh((other.x - box.x) / 300) * box.width * 0.35,
  y: box.y + (other.y > box.y ? box.height : -box.height) / 2,
});

/**
 * The curve that passes behind the fewest boxes. One that points up is shifted, clear of its opposite.
 * @type {(from: Box, to: Box, boxes: Box[], width: number) => Curve}
 */
const route = (from, to, boxes, width) => {
  const shift = to.y < from.y ? 10 : 0;
  const [start, end] = [port(from, to, shift), port(to, from, shift)];
  const between = boxes.filter((box) => (box.y - start.y) * (box.y - end.y) < 0);
  /** @type {(near: Point, far: Point, bow: number) => Point} */
  const control = (near, far, bow) => ({
    x: Math.min(Math.max(near.x + bow, 0), width),
    y: near.y + (far.y - near.y) * 0.4,
  });
  /** @type {Curve[]} */
  const curves = BOWS.map(([first, second]) => [start, control(start, end, first), control(end, start, second), end]);
  const hits = curves.map((curve) => {
    const stretches = NUMBER_SPOTS.map((share) => ({ ...pointOn(curve, share), width: 16, height: 24 }));
    return between.filter((box) => stretches.some((stretch) => overlap(stretch, box))).length;
  });
  return curves[hits.indexOf(Math.min(...hits))];
};

/** @type {(link: Link, curve: Curve, classes: string) => SVGElement} */
const stroke = (link, curve, classes) => {
  const [start, ...rest] = curve.map(({ x, y }) => `${x} ${y}`);
  const kinds = ["link", classes, link.isOfTypes && "types", curve[3].y < curve[0].y && "up"];
  const title = `${groupLabels[link.from]} → ${groupLabels[link.to]}: ${count(link.weight, "import")}`;
  const attributes = {
    class: kinds.filter(Boolean).join(" "),
    d: `M${start}C${rest.join(" ")}`,
    "stroke-width": Math.min(1 + Math.sqrt(link.weight - 1) / 2.5, 9),
  };
  return shape("path", attributes, shape("title", {}, title));
};

/**
 * The weight, at the first spot of the curve that is free. That spot is then taken.
 * @type {(link: Link, curve: Curve, taken: Box[]) => Child}
 */
const weightLabel = (link, curve, taken) => {
  const text = String(link.weight);
  const spots = NUMBER_SPOTS.map((share) => ({ ...pointOn(curve, share), width: text.length * 7 + 6, height: 13 }));
  const spot = spots.find((spot) => !taken.some((box) => overlap(spot, box)));
  if (spot) taken.push(spot);
  return spot && shape("text", { x: spot.x, y: spot.y }, text);
};

/** @type {(links: Link[], nodes: Map<number, HTMLElement>, width: number, group: number) => Child[]} */
const drawnLinks = (links, nodes, width, group) => {
  /** @type {Box[]} */
  const boxes = [];
  nodes.forEach((node, number) => (boxes[number] = boxOf(node)));
  const taken = Object.values(boxes);
  const curves = links.map(({ from, to }) => route(boxes[from], boxes[to], taken, width));
  /** @type {(link: Link) => string} */
  const side = ({ from, to }) => (from === group ? "below" : to === group ? "above" : "");
  const isCrowd = links.length > CROWD;
  const strokes = links.map((link, position) => stroke(link, curves[position], side(link)));
  const numbered = isCrowd ? links.slice(0, NUMBERS_IN_A_CROWD) : links;
  return [
    fill(shape("g", {}), { class: isCrowd ? "crowd" : "" }, strokes),
    ...numbered.map((link, position) => weightLabel(link, curves[position], taken)),
  ];
};
