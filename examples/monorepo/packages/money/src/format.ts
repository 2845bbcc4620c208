import type { Money } from "./money.js";

export function format(amount: Money): string {
  return `$${(amount.cents / 100).toFixed(2)}`;
}
