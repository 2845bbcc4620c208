import assert from "node:assert/strict";
import test from "node:test";
import { total } from "./index.js";

test("an empty cart costs nothing", () => {
  assert.equal(total([]).cents, 0);
});
