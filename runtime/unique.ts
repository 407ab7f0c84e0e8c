/** One item for each key, in the order first met. Left out, the key is the item's content. */
export function unique<Item>(
  items: readonly Item[],
  keyOf: (item: Item) => unknown = (item) => JSON.stringify(item),
): Item[] {
  return [...new Map(items.map((item) => [keyOf(item), item])).values()];
}
