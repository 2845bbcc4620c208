export function receipt(amount: string): string {
  return `Thank you. You paid ${amount}.`;
}
