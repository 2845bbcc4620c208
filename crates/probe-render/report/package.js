// The panel beside the graph: what the search finds, and the chosen group or else the heaviest links.

const LEGEND =
  `Each ${groupNoun} stands above what it imports. A link's width and number tell its imports. ` +
  "Red links point up and close a loop, and dashed ones are of types only.";

/** @type {() => number} */
const chosenGroup = () => groupKeys.indexOf(chosen("package"));

/** @type {() => number[]} */
const foundGroups = () => {
  const matches = matcher(chosen("find"));
  return allGroups.filter((group) => matches(`${groupLabels[group]} ${data.groups[group].id}`));
};

/** @type {(link: Link) => Child} */
const weightTag = (link) => tag(count(link.weight, link.isOfTypes ? "type import" : "import"));

/** @type {(graph: Graph, group: number) => Child} */
const notDrawnTag = (graph, group) => !graph.groups.includes(group) && tag("not drawn with these switches", "warning");

/** @type {(graph: Graph) => HTMLElement} */
const foundList = (graph) => {
  const found = foundGroups();
  const title = `${count(found.length, groupNoun)} found`;
  return titledList("matches", title, found, (group) => [groupLink(group), notDrawnTag(graph, group)]);
};

/** @type {(graph: Graph) => Child[]} */
const heaviestLinks = ({ links }) => [
  element("h3", "", links.length > 0 ? "The heaviest links" : "No links"),
  pagedList(links, (link) => [groupLink(link.from), " → ", groupLink(link.to), weightTag(link)], SHORT_PAGE),
  links.length > 0 && element("p", "dim legend", LEGEND),
];

/** @type {(way: [user: number, through: number]) => Child[]} */
const indirectRow = ([user, through]) => [groupLink(user), element("small", "dim", ` through ${groupLabels[through]}`)];

/** @type {(graph: Graph, group: number) => Child[]} */
const groupDetails = (graph, group) => {
  const { id, label } = data.groups[group];
  const files = filesOf(group);
  const [above, below, indirect] = [graph.incoming[group], graph.outgoing[group], indirectUsers(graph, group)];
  /** @type {(words: string, items: unknown[]) => string} */
  const title = (words, items) => `${words} ${count(items.length, groupNoun)}`;
  return [
    element("h3", "path", label, notDrawnTag(graph, group)),
    note(filesLink({ in: groupKeys[group] }, count(files.length, "file")), ` in ${id === "." ? "the root" : id}`),
    ownersLine(files),
    titledList("above", title("Imported by", above), above, (link) => [groupLink(link.from), weightTag(link)]),
    titledList("below", title("Imports", below), below, (link) => [groupLink(link.to), weightTag(link)]),
    indirect.length > 0 && titledList("indirect", title("Used indirectly by", indirect), indirect, indirectRow),
  ];
};

/** @type {(graph: Graph) => Child[]} */
const groupPanel = (graph) => {
  const [key, group] = [chosen("package"), chosenGroup()];
  const found = chosen("find") && foundList(graph);
  if (!key) return found ? [found] : heaviestLinks(graph);
  const unknown = [element("h3", "path", key), element("p", "warning", `This report has no such ${groupNoun}.`)];
  const close = linkTo({ package: "", at: "graph" }, "", "Close");
  const [heading, ...rest] = group < 0 ? unknown : groupDetails(graph, group);
  return [found, element("div", "title", heading, close), ...rest];
};
