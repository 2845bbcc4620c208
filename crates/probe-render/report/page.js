// The page as a whole.

/** @type {[id: string, label: string, title: string, content: () => Child[]][]} */
const SECTIONS = [
  ["health", "Health", "Index health", healthSection],
  ["graph", "Graph", groupNoun === "package" ? "Package graph" : "Folder graph", graphSection],
  ["files", "Files", "Files", filesSection],
  ["cycles", "Cycles", "Cycles", cyclesSection],
  ["findings", "Findings", "Findings", findingsSection],
  ["unused", "Unused", "Unused code", unusedSection],
  ["owners", "Owners", "Owners", ownersSection],
];

document.title = `${visible(data.name)}: probe report`;
fill(byId("name"), {}, [data.name]);
fill(byId("revision"), {}, revisionLine());
for (const [id, label, title, content] of SECTIONS) {
  byId("contents").append(linkTo({ at: id }, "", label));
  byId("sections").append(fill(element("section", ""), { id }, [element("h2", "", title), ...content()]));
}

history.scrollRestoration = "manual";
addEventListener("popstate", followHistory);
revealDestination();
