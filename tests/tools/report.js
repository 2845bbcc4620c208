// Uses a report in a headless browser, and prints what it saw: node report.js CHROMIUM FILE SEARCH
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const [executablePath, file, search] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath });
const page = await browser.newPage();
const troubles = [];
page.on("pageerror", (error) => troubles.push(error.message));
page.on("console", (message) => troubles.push(message.text()));
page.on("request", (request) => request.isNavigationRequest() || troubles.push(request.url()));
await page.goto(pathToFileURL(file).href);

const texts = (selector) => page.locator(selector).allTextContents();
await page.locator(".node").first().click();
await page.locator("#files input").fill(search);
await page.locator("#results a").first().click();
await page.locator("#details h3").first().waitFor();
const seen = {
  sections: await texts("h2"),
  health: await texts("#health p"),
  nodes: await texts(".node"),
  chosen: await texts("#graph h3"),
  results: await texts("#results a"),
  details: await texts("#details h3, #details a"),
  cycles: await texts("#cycles summary"),
  findings: await texts("#findings li"),
  injected: await page.locator("img, b[id], script").count(),
  troubles,
};
console.log(JSON.stringify(seen));
await browser.close();
