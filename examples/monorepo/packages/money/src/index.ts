export * from "./format.js";
export * from "./money.js";
