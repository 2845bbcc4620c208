import { add, type Money } from "@example/money";

export interface Item {
  readonly name: string;
  readonly price: Money;
}

export function total(items: readonly Item[]): Money {
  return items.map((item: Item): Money => item.price).reduce(add, { cents: 0 });
}
