// Files, findings, unused code and owners, and the ways between them.
import assert from "node:assert/strict";
import { DESKTOP, PHONE, arrivesAt, link, lists, page, says, scenario, texts } from "./browser.js";

const SERVER = "packages/server/index.js";

for (const screen of [DESKTOP, PHONE]) {
  scenario(`a file comes into view and takes the focus at ${screen.width} px`, { screen }, async () => {
    await page.getByLabel("Search files").fill("SERVER ind");
    await lists("#results a", [SERVER]);
    await link("#results", SERVER).press("Enter");
    await arrivesAt(SERVER);
    await link("#file", "packages/client/index.js:1").press("Enter");
    await arrivesAt("packages/client/index.js");
    await page.reload();
    await arrivesAt("packages/client/index.js");
    await page.keyboard.press("Tab");
    await lists("#file a:focus", ["client"]);
    await page.goBack();
    await arrivesAt(SERVER);
  });
}

scenario("importers stand above imports, shipped code first", { hash: `file=${SERVER}` }, async () => {
  await says("#file", /6 importers\s+packages\/client\/index.js:1[^]*index.test.js[^]*1 import\b/);
});

scenario("a link to an unknown file says so", { hash: `file=${SERVER}` }, async () => {
  await page.goto(page.url().replace(SERVER, "moved/loop.js"));
  await says("#file", /^moved\/loop.js\s+This report has no such file/);
  await link("#file", "Search for loop.js").click();
  await lists("#results a", ["packages/server/loop.js"]);
});

scenario("a finding in a package.json opens each time, and Back returns to it", { screen: PHONE }, async () => {
  for (let round = 0; round < 2; round++) {
    await link("#findings", "packages/server/package.json:1").click();
    await arrivesAt("packages/server/package.json");
    await says("#file", /`idle` is declared/);
  }
  await page.goBack();
  await lists("#findings a:focus", ["packages/server/package.json:1"]);
});

scenario("the address keeps the searches, filters, switches and package", {}, async () => {
  const searches = { find: "we", search: "index", findings: "load & each", unused: "spare" };
  const filters = { in: "packages/web", owner: "@acme/web", rule: "import-cycle", used_by: "nothing" };
  await page.getByLabel("Tests").check();
  await link(".canvas", "web").click();
  for (const [key, value] of Object.entries(searches)) await page.locator(`[name=${key}]`).fill(value);
  for (const [key, value] of Object.entries(filters)) await page.locator(`[name=${key}]`).selectOption(value);
  await page.reload();
  for (const [key, value] of Object.entries({ ...searches, ...filters })) {
    assert.equal(await page.locator(`[name=${key}]`).inputValue(), value);
  }
  assert.ok(await page.getByLabel("Tests").isChecked());
  await lists("#package h3", ["web"]);
  await lists("#results a", ["packages/web/index.js"]);
  await arrivesAt("Unused code");
});

scenario("a longer list keeps the focus", { report: "large", hash: "file=p0/index.js" }, async () => {
  await page.locator("#file .above button").press("Enter");
  await lists("#file .above li:focus", [(await texts("#file .above li"))[10]]);
});

scenario("cycles, unused code and owners are shown", {}, async () => {
  await says("#cycles", /2 files around packages\/server/);
  await says("#unused", /packages\/server\/orphan.js[^]*spare in packages\/server\/loop.js:3/);
  await link("#unused", "packages/server/loop.js:3").click();
  await says("#file", /in a cycle of 2 files\s+Owned by @acme\/core[^]*1 unused export\s+spare/);
  await page.locator("#owners li", { hasText: "@acme/web owns 2 files" }).getByRole("link").click();
  assert.deepEqual((await texts("#results a")).sort(), ["packages/web/index.js", "packages/web/vitest.config.js"]);
});

scenario("names from the repository stay text", { hash: "search=onerror" }, async () => {
  const path = 'scripts/<img src=x onerror=alert(1)>"&\\</script>#.js';
  await link("#results", path).click();
  await page.reload();
  await arrivesAt(path);
  await says("#file", /`.\/<b id=x>`/);
  assert.equal(await page.locator("img, b[id], script").count(), 2, "only the page's own two scripts");
});
