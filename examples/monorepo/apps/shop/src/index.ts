import { type Item, total } from "@example/cart";
import { format } from "@example/money";

export async function checkOut(items: readonly Item[]): Promise<string> {
  const { receipt } = await import("./receipt.js");
  return receipt(format(total(items)));
}
