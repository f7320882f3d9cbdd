/** A file that isn't text has no counts. */
export function LineCounts({ additions, deletions }: { additions?: number; deletions?: number }) {
  if (additions === undefined) return <span className="line-counts plain">binary</span>;
  if (!additions && !deletions) return null;
  return (
    <span className="line-counts">
      <span className="good">+{additions.toLocaleString("en")}</span>{" "}
      <span className="bad">−{deletions?.toLocaleString("en")}</span>
    </span>
  );
}
