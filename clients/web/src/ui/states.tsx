import { CircleAlert, Inbox, LoaderCircle, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { Query } from "../data/use-query";
import type { Tone } from "./Badge";
import { inPlainWords } from "./problems";

export function Loading({ label = "Loading…" }: { label?: string }) {
  return (
    <p className="state loading" role="status">
      <LoaderCircle className="spinning" /> {label}
    </p>
  );
}

export function Empty({
  title,
  icon: Icon = Inbox,
  children,
}: {
  title: string;
  icon?: LucideIcon;
  children?: ReactNode;
}) {
  return (
    <div className="state">
      <Icon />
      <p className="strong">{title}</p>
      {children}
    </div>
  );
}

export function Failure({ error, retry }: { error: Error; retry?: () => void }) {
  return (
    <div role="alert">
      <Empty title="This can't be shown" icon={CircleAlert}>
        <p>{inPlainWords(error.message, () => undefined)}</p>
        {retry && (
          <button className="button" onClick={retry}>
            Try again
          </button>
        )}
      </Empty>
    </div>
  );
}

export function Notice({ tone, children }: { tone: Tone; children: ReactNode }) {
  return (
    <div className={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      {children}
    </div>
  );
}

/** A query's data, or why there is none. */
export function Await<T>({
  query,
  children,
}: {
  query: Query<T>;
  children: (data: T) => ReactNode;
}) {
  if (query.error) return <Failure error={query.error} retry={query.reload} />;
  return query.data === undefined ? <Loading /> : children(query.data);
}

export function More({ loadMore }: { loadMore?: () => unknown }) {
  return (
    loadMore && (
      <button className="button more" onClick={loadMore}>
        Show more
      </button>
    )
  );
}
