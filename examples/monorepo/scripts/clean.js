import { rmSync } from "node:fs";

/** @type {readonly string[]} */
const packages = ["apps/shop", "packages/cart", "packages/money"];

for (const folder of packages) {
  rmSync(`${folder}/dist`, { force: true, recursive: true });
}
