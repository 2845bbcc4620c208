// The graph, and the panel of a package.
import assert from "node:assert/strict";
import { PHONE, arrivesAt, link, lists, page, says, scenario, texts } from "./browser.js";

const SHIPPED = [
  "app → web: 1 import",
  "client → server: 1 import",
  "web → client: 1 import",
  "web → server: 2 imports",
];

/** Waits for the first frame, in which the links are drawn. */
const drawn = async () => {
  await page.locator(".link").first().waitFor({ state: "attached" });
  return (await texts(".link title")).sort();
};

scenario("shipped code is drawn with its weights, also where a detour exists", {}, async () => {
  assert.deepEqual(await drawn(), SHIPPED);
  await lists(".node", ["app", "web", "client", "server"]);
  await lists(".canvas text", ["2", "1", "1", "1"]);
});

scenario("tests, configs and examples are switches", {}, async () => {
  for (const [name, added] of [
    ["Tests", ["app → server: 1 import"]],
    ["Configs", ["root → server: 2 imports", "web → root: 1 import"]],
    ["Examples", ["demo → client: 1 import"]],
  ]) {
    await page.getByLabel(name).check();
    assert.deepEqual(await drawn(), [...SHIPPED, ...added].sort());
    await page.getByLabel(name).uncheck();
  }
});

scenario("an import of a folder counts once", { report: "go", hash: "file=cart/cart.go" }, async () => {
  assert.deepEqual(await drawn(), ["cart → tax: 1 import"]);
  await says("#file .below", /^1 import,.*\s+tax\/rate.go.*\s+tax\/round.go/);
});

scenario("a package shows its users, and lists exactly its own files", { hash: "search=other" }, async () => {
  await link(".canvas", "server").click();
  await lists("#package .above li", ["web2 imports", "client1 import"]);
  await lists("#package .indirect li", ["app through web"]);
  await lists(".node.indirect", ["app"]);

  await page.getByLabel("Configs").check();
  await link(".canvas", "root").click();
  await link("#package", "2 files").click();
  await arrivesAt("Files");
  assert.equal((await texts("#results a")).length, 2);
});

scenario("an unknown package says so", { hash: "package=gone" }, () => says("#package", /no such package/));

scenario("of 100 packages only light links are left out", { report: "large" }, async () => {
  assert.ok((await drawn()).includes("@large/part-99 → @large/part-0: 12 imports"));
  assert.ok((await drawn()).length < 120);
  await says("#graph", /100 packages and 294 links.* of under 10 imports are left out/);
  await link(".canvas", "@large/part-50").click();
  assert.equal((await drawn()).length, 3);
});

scenario("a phone finds one of 100 packages, and shows it", { report: "large", screen: PHONE }, async () => {
  await page.getByLabel("Search packages").fill("PART 42");
  await lists(".node.found", ["@large/part-42"]);
  await link(".matches", "@large/part-42").click();
  await arrivesAt("@large/part-42");
  await link(".canvas", "@large/part-0").click();
  await arrivesAt("@large/part-0");
  await page.reload();
  await arrivesAt("@large/part-0");
});
