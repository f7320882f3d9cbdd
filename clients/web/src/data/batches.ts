/** How many sessions, or items of a plan, one call removes. */
export const MOST_AT_ONCE = 100;

/** Acts on a long list with one call after another, and returns all their results in order. */
export async function inBatches<T, R>(
  all: readonly T[],
  length: number,
  act: (some: T[]) => Promise<{ results?: R[] }>,
): Promise<R[]> {
  const results: R[] = [];
  for (let start = 0; start < all.length; start += length) {
    results.push(...((await act(all.slice(start, start + length))).results ?? []));
  }
  return results;
}
