// Health, cycles and findings, and the page as a whole.

/** @type {(section: HTMLElement) => void} */
const showHealth = (section) => {
  const { confidence, failures, unseen, unseen_total: total } = data.check;
  const unbuilt = data.health.filter((index) => index.reason?.kind === "missing");
  const built = data.health.filter((index) => !unbuilt.includes(index));
  const stale = built.filter((index) => index.reason);
  const verdict = stale.length === 0 ? "Every index that was built is fresh" : `${stale.length} of ${built.length} indices are stale or have gaps`;
  section.append(
    element("p", stale.length + failures.length === 0 ? "good" : "warning", `${verdict}. The confidence of this report is ${confidence}.`),
    element("div", "tags", ...built.map((index) => tag(index.probe, index.reason ? "warning" : "good"))),
    element("div", "dim", unbuilt.length > 0 && `Not built, and not needed here: ${unbuilt.map((index) => index.probe).join(", ")}.`),
    pagedList(failures, (failure) => [element("span", "error", `${failure.probe} did not finish: ${failure.message}`)]),
    pagedList(stale, ({ probe, reason }) => [element("b", "", probe), ` ${reason?.kind.replace("_", " ")}: ${reason?.message}`]),
  );
  if (total > 0) {
    const rows = pagedList(unseen, ({ path, line, message }) => [path && fileLink(path, line), ` ${message}`]);
    section.append(element("details", "", element("summary", "", `${count(total, "place")} could not be seen in full`), rows));
  }
};

/** @type {(section: HTMLElement) => void} */
const showCycles = (section) => {
  const { cycles } = data.cycles;
  /** @type {(edge: CycleEdge) => Child[]} */
  const edgeRow = (edge) => [fileLink(edge.from, edge.line), " → ", fileLink(edge.to)];
  /** @type {(cycle: (typeof cycles)[number]) => Child[]} */
  const cycleRow = ({ files, shortest_loop: loop, cut }) => {
    const title = element("summary", "", element("b", "", count(files.length, "file")), " around ", element("code", "", loop[0].from));
    const row = element("details", "", title);
    const expand = () =>
      row.append(
        element("h3", "", "Shortest loop"),
        pagedList(loop, edgeRow),
        element("h3", "", `To break it, cut ${count(cut.length, "import")}`),
        pagedList(cut, edgeRow),
        element("h3", "", "Files"),
        pagedList(files, (file) => [fileLink(file)]),
      );
    row.addEventListener("toggle", expand, { once: true });
    row.open = cycles.length === 1 && files.length < 20;
    return [row];
  };
  const summary = cycles.length === 0 ? "No files load each other." : `${count(cycles.length, "group")} of files that load each other, the largest first.`;
  section.append(element("p", "dim", summary), pagedList(cycles, cycleRow));
};

/** @type {(section: HTMLElement) => void} */
const showFindings = (section) => {
  const { findings, errors, warnings, accepted, silenced, failures } = data.check;
  const totals = `${count(errors, "error")} and ${count(warnings, "warning")}; ${accepted} accepted and ${silenced} silenced.`;
  const caveat = failures.length > 0 && element("span", "error", " A probe did not finish, so there may be more.");
  section.append(element("p", "dim", totals, caveat));
  if (findings.length === 0) return;

  const rules = fill(element("select", "", new Option("Every rule", "")), { "aria-label": "Rule" }, []);
  for (const rule of new Set(findings.map((finding) => finding.rule))) {
    rules.append(new Option(`${rule} (${findings.filter((finding) => finding.rule === rule).length})`, rule));
  }
  const [search, results] = [searchBox("Search findings"), element("div", "")];
  const list = () => {
    const matches = matcher(search.value);
    const found = findings.filter(({ rule, path, message }) => [rule, ""].includes(rules.value) && matches(`${path} ${message}`));
    results.replaceChildren(pagedList(found, findingRow, "rows"));
  };
  [search, rules].forEach((control) => control.addEventListener("input", list));
  section.append(element("div", "controls", rules, search), results);
  list();
};

document.title = `${visible(data.name)}: probe report`;
byId("name").textContent = visible(data.name);
showHealth(byId("health"));
showGraph(byId("graph"));
showCycles(byId("cycles"));
showFindings(byId("findings"));
showFiles(byId("files"));
