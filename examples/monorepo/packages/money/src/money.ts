export interface Money {
  readonly cents: number;
}

export function add(left: Money, right: Money): Money {
  return { cents: left.cents + right.cents };
}
