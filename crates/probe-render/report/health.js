// What the report is of, and how far it can be trusted.

/** @type {Record<Confidence, [classes: string, meaning: string]>} */
const CONFIDENCES = {
  high: ["good", "nothing is known to be missing from the imports, cycles and findings."],
  medium: ["warning", "some code could not be seen in full, so imports, cycles and findings may be missing there."],
  low: ["error", "a probe failed or a weaker source stood in, so much may be missing or wrong."],
};

/** @type {(commit: Revision) => string} */
const uncommitted = ({ changed_files: changed }) => {
  if (changed === null) return "uncommitted changes are not known";
  return changed === 0 ? "no uncommitted changes" : `uncommitted changes in ${count(changed, "file")}`;
};

/** @type {() => Child[]} */
const revisionLine = () => {
  const { commit } = data;
  const written = `Written ${new Date(data.written * 1000).toISOString().slice(0, 16).replace("T", " ")} UTC`;
  if (!commit) return [`${written}, from files that are in no commit.`];
  const changes = element("span", commit.changed_files === 0 ? "" : "warning", uncommitted(commit));
  const id = element("code", "", commit.id.slice(0, 10));
  return ["Commit ", id, ` of ${commit.date}, “${commit.subject}”; `, changes, `. ${written}.`];
};

/** @type {(index: IndexHealth) => Child[]} */
const staleRow = ({ probe, reason }) => [
  element("b", "", probe),
  ` ${reason?.kind.replace("_", " ")}: ${reason?.message}`,
];

/** @type {(built: IndexHealth[], unbuilt: IndexHealth[]) => HTMLElement} */
const indexList = (built, unbuilt) => {
  const stale = built.filter((index) => index.reason);
  const isFresh = stale.length === 0;
  const verdict = isFresh
    ? "every index that was built was fresh"
    : `${stale.length} of ${built.length} indices were stale or had gaps`;
  const details = element(
    "details",
    "",
    element("summary", isFresh ? "" : "warning", `When this was written, ${verdict}`),
    element("div", "tags", ...built.map((index) => tag(index.probe, index.reason ? "warning" : "good"))),
    pagedList(stale, staleRow),
    unbuilt.length > 0 && note(`Not built: ${unbuilt.map((index) => index.probe).join(", ")}.`),
  );
  details.open = !isFresh && data.check.failures.length === 0;
  return details;
};

/**
 * The causes, and then the probes that failed because of them. The message of one of those ends with its cause's.
 * @type {(failures: Failure[]) => Child[]}
 */
const failureLines = (failures) => {
  const followers = failures.filter(({ message }) =>
    failures.some((cause) => message.endsWith(`${cause.probe}, which failed: ${cause.message}`)),
  );
  const causes = failures.filter((failure) => !followers.includes(failure));
  return [
    ...causes.map(({ probe, message }) => element("p", "error", `${probe} did not finish: ${message}`)),
    followers.length > 0 && note(`So these could not run: ${followers.map(({ probe }) => probe).join(", ")}.`),
  ];
};

/** @type {() => Child[]} */
const healthSection = () => {
  const { confidence, failures } = data.check;
  const [classes, meaning] = CONFIDENCES[confidence];
  const unbuilt = data.health.filter((index) => index.reason?.kind === "missing");
  return [
    element("p", "", element("b", classes, `Confidence is ${confidence}`), `: ${meaning}`),
    ...failureLines(failures),
    blindSpots(data.check),
    indexList(data.health.filter((index) => !unbuilt.includes(index)), unbuilt),
  ];
};
