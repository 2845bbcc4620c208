// What a report says about itself.
import assert from "node:assert/strict";
import { PHONE, lists, page, says, scenario } from "./browser.js";

scenario("it names its commit, and explains its confidence", {}, async () => {
  await says("header", /Commit [0-9a-f]{10} of \d{4}-\d\d-\d\d, “Change”; uncommitted changes in 1 file. Written/);
  await says("#health", /Confidence is high: nothing is known to be missing[^]*every index that was built was fresh/);
});

scenario("stale indices and gaps are named", { report: "stale", screen: PHONE }, async () => {
  await says("#health", /Confidence is medium: some code could not be seen[^]*big.js the file is larger/);
  await says("#health", /indices were stale or had gaps[^]*import-graph coverage gap[^]*languages inputs changed/);
});

scenario("a failure is named once, and nothing looks clean", { report: "failed", screen: PHONE }, async () => {
  await says("#health", /Confidence is low[^]*import-graph did not finish: timed out[^]*could not run:.*import-cycles/);
  assert.equal(await page.locator("#health p.error").count(), 1);
  for (const id of ["graph", "files", "cycles", "findings", "unused"]) await says(`#${id}`, /A probe did not finish/);
});

scenario("an empty report has every section", { report: "empty", screen: PHONE }, async () => {
  await lists("h2", ["Index health", "Folder graph", "Files", "Cycles", "Findings", "Unused code", "Owners"]);
  await says("header", /in no commit/);
  await says("main", /No source files[^]*0 files[^]*0 errors[^]*No unused code[^]*no CODEOWNERS/);
});
