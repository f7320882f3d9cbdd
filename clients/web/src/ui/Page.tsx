import { ChevronLeft } from "lucide-react";
import type { ReactNode } from "react";
import { asLeft } from "../shell/address";

interface HeaderProps {
  title: string;
  back?: { path: string; label: string };
  /** Under the title. */
  about?: ReactNode;
  actions?: ReactNode;
  /** Put before the title of the browser's tab. */
  alert?: string;
}

export function Page({ children, ...header }: HeaderProps & { children: ReactNode }) {
  return (
    <div className="page">
      <PageHeader {...header} />
      {children}
    </div>
  );
}

export function PageHeader({ title, back, about, actions, alert }: HeaderProps) {
  return (
    <header className="page-header">
      <title>{[alert, title, "Turnkeeper"].filter(Boolean).join(" · ")}</title>
      {back && (
        <a
          className="button icon quiet"
          href={asLeft(back.path)}
          aria-label={back.label}
          title={back.label}
        >
          <ChevronLeft />
        </a>
      )}
      <div className="heading">
        <h1 className="clipped" title={title}>
          {title}
        </h1>
        {about && <div className="facts">{about}</div>}
      </div>
      {actions && <div className="row">{actions}</div>}
    </header>
  );
}

export function Section({
  title,
  actions,
  children,
}: {
  title: string;
  actions?: ReactNode;
  children: ReactNode;
}) {
  return (
    <section className="stack" aria-label={title}>
      <div className="row">
        <h2 className="grow">{title}</h2>
        {actions}
      </div>
      {children}
    </section>
  );
}
