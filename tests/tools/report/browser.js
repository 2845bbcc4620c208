// Opens reports, and reads what they show.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const DESKTOP = { width: 1280, height: 800 };
export const PHONE = { width: 375, height: 667 };

const [executablePath, folder] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath });
after(() => browser.close());

export const page = await browser.newPage();
page.setDefaultTimeout(20_000);
const troubles = [];
page.on("pageerror", (error) => troubles.push(error.message));
page.on("console", (message) => troubles.push(message.text()));
page.on("request", (request) => request.isNavigationRequest() || troubles.push(request.url()));

/** A test on a newly loaded report. The page must log nothing, load nothing and not scroll sideways. */
export const scenario = (title, { report = "workspace", hash = "", screen = DESKTOP }, steps) =>
  test(title, async () => {
    await page.goto("about:blank");
    await page.setViewportSize(screen);
    await page.goto(`${pathToFileURL(join(folder, `${report}.html`))}#${hash}`);
    await steps();
    assert.deepEqual(troubles.splice(0), []);
    assert.ok((await page.locator("html").evaluate((root) => root.scrollWidth)) <= screen.width);
  });

export const texts = (selector) => page.locator(selector).allTextContents();

export const link = (scope, name) => page.locator(scope).getByRole("link", { name, exact: true }).first();

export const lists = async (selector, expected) => assert.deepEqual(await texts(selector), expected);

/** Checks the text that can be seen, so not what a closed `details` holds. */
export const says = async (selector, pattern) => assert.match(await page.locator(selector).innerText(), pattern);

/** Checks that the heading has the focus, and is on the screen with nothing over it. */
export const arrivesAt = async (heading) => {
  await lists(":is(h2, h3):focus", [heading]);
  const isSeen = await page.locator(":focus").evaluate((node) => {
    const { x, y, width, height } = node.getBoundingClientRect();
    return node.contains(node.ownerDocument.elementFromPoint(x + width / 2, y + height / 2));
  });
  assert.ok(isSeen, `${heading} is not in view`);
};
