import { revealedName } from "./untrusted";

/** Whatever script the name is in, it doesn't reorder the words around it. */
export function FileName({ path, from }: { path: string; from?: string }) {
  return (
    <span className="file-name">
      {from !== undefined && (
        <>
          <bdi dir="ltr">{revealedName(from)}</bdi> →{" "}
        </>
      )}
      <bdi dir="ltr">{revealedName(path)}</bdi>
    </span>
  );
}

export function FileNames({ paths }: { paths: readonly string[] }) {
  return (
    <ul className="file-names" tabIndex={paths.length > 5 ? 0 : undefined}>
      {paths.map((path) => (
        <li key={path}>
          <FileName path={path} />
        </li>
      ))}
    </ul>
  );
}
