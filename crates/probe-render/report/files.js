// The files' section: a list to search and filter, beside the panel of the chosen file.

const rankedFiles = allFiles.toSorted((left, right) => importers[right].size - importers[left].size);

/** @type {() => number[]} */
const foundFiles = () => {
  const matches = matcher(chosen("search"));
  return rankedFiles.filter(
    (file) =>
      matches(data.paths[file]) &&
      passes("in", groupKeys[data.group_of[file]]) &&
      ownersOf(file).some((owner) => passes("owner", owner)),
  );
};

/** @type {() => HTMLElement} */
const fileFilters = () => {
  /** @type {Choice[]} */
  const groups = allGroups.map((group) => [groupKeys[group], groupLabels[group]]);
  /** @type {Choice[]} */
  const owners = tally(allFiles.flatMap(ownersOf)).map(([owner]) => [owner, owner]);
  return element(
    "div",
    "controls",
    searchBox("search", "Search files by any parts of their path"),
    menu("in", `Every ${groupNoun}`, groups.sort((left, right) => left[1].localeCompare(right[1]))),
    (hasOwners || chosen("owner")) && menu("owner", "Every owner", owners),
  );
};

/** @type {(file: number) => Child[]} */
const fileRow = (file) => [fileLink(data.paths[file]), tag(count(importers[file].size, "importer")), purposeTag(file)];

/** @type {() => Child[]} */
const filesSection = () => {
  const caption = fill(note(), { role: "status" }, []);
  const results = fill(element("div", "scroll"), { id: "results" }, []);
  const panel = fill(element("div", "panel"), { id: "file" }, []);
  watch(["search", "in", "owner"], () => {
    const found = foundFiles();
    fill(caption, {}, [count(found.length, "file"), found.length > 1 ? ", the most imported first." : "."]);
    fill(results, {}, [pagedList(found, fileRow)]).scrollTop = 0;
  });
  watch(["file"], () => (fill(panel, {}, filePanel()).scrollTop = 0));
  return [fileFilters(), caption, failureCaveat(), element("div", "columns", results, panel)];
};
