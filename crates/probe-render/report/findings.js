// The findings of `probe check`.

/** @type {() => Finding[]} */
const foundFindings = () => {
  const matches = matcher(chosen("findings"));
  return data.check.findings.filter(({ rule, path, message }) => passes("rule", rule) && matches(`${path} ${message}`));
};

/** @type {() => Child[]} */
const findingsSection = () => {
  const { findings, errors, warnings, accepted, silenced } = data.check;
  const open = `${count(errors, "error")} and ${count(warnings, "warning")}`;
  const totals = [note(`${open}; ${accepted} accepted and ${silenced} silenced.`), failureCaveat()];
  if (findings.length === 0) return totals;

  /** @type {Choice[]} */
  const rules = tally(findings.map(({ rule }) => rule)).map(([rule, times]) => [rule, `${rule} (${times})`]);
  const results = element("div", "");
  watch(["rule", "findings"], () => {
    const found = foundFindings();
    fill(results, {}, [titledList("rows", count(found.length, "finding"), found, findingRow)]);
  });
  const filters = [searchBox("findings", "Search findings"), menu("rule", "Every rule", rules)];
  return [...totals, element("div", "controls", ...filters), results];
};
