// The file view. The address holds the file or the search, so the browser's history and links work.

/** @type {(section: HTMLElement) => void} */
const showFiles = (section) => {
  /** @type {[importer: number, line: number, remark: string][][]} */
  const importers = data.paths.map(() => []);
  data.imports.forEach((edges, importer) => {
    edges.forEach(([line, target, remark]) => typeof target === "number" && importers[target].push([importer, line, remark]));
  });
  const degrees = importers.map((edges) => new Set(edges.map(([importer]) => importer)).size);
  const ranked = data.paths.map((_, number) => number).sort((left, right) => degrees[right] - degrees[left]);

  const search = searchBox("Search files by any parts of their path");
  const [tally, results] = [element("p", "dim"), element("div", "scroll")];
  const details = element("div", "scroll", element("p", "dim", "Choose a file to see its importers and imports."));
  [results.id, details.id] = ["results", "details"];
  const list = () => {
    const matches = matcher(search.value);
    const found = ranked.filter((number) => matches(data.paths[number]));
    tally.textContent = `${count(found.length, "file")}, the most imported first.`;
    results.replaceChildren(pagedList(found, (number) => [fileLink(data.paths[number]), tag(count(degrees[number], "importer"))]));
    results.scrollTop = 0;
  };

  /** @type {(path: string) => void} */
  const open = (path) => {
    const number = numbers.get(path);
    if (number === undefined) return;
    const [imports, findings] = [data.imports[number] ?? [], data.check.findings.filter((finding) => finding.path === path)];
    const cycle = data.cycles.cycles.find((group) => group.files.includes(path));
    details.replaceChildren(
      element("h3", "path", path, cycle && tag(`in a cycle of ${count(cycle.files.length, "file")}`, "error")),
      pagedList(findings, findingRow, "rows"),
      element("h3", "below", count(imports.length, "import")),
      pagedList(imports, ([line, target, remark]) => [
        typeof target === "number" ? fileLink(data.paths[target]) : element("code", "", target),
        element("span", "dim", ` line ${line}`),
        tag(remark, remark === "unresolved" ? "warning" : "dim"),
      ]),
      element("h3", "above", count(degrees[number], "importer")),
      pagedList(importers[number], ([importer, line, remark]) => [fileLink(data.paths[importer], line), tag(remark)]),
    );
    details.scrollTop = 0;
  };

  const follow = () => {
    const address = new URLSearchParams(location.hash.slice(1));
    const [file, words] = [address.get("file"), address.get("search")];
    if (file !== null) open(file);
    if (words !== null) {
      search.value = words;
      list();
    }
    if (file !== null || words !== null) section.scrollIntoView({ block: "nearest" });
  };
  search.addEventListener("input", list);
  addEventListener("hashchange", follow);
  section.append(element("div", "controls", search), tally, element("div", "columns", results, details));
  list();
  follow();
};
