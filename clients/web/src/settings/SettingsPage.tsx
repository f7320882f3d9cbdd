import type { Principal } from "turnkeeper-client";
import { isPerson, useAccount } from "../data/account";
import { paths } from "../shell/routes";
import { Page } from "../ui/Page";
import { Defaults } from "./Defaults";
import { Disk } from "./Disk";
import { Harnesses } from "./Harnesses";
import { Inbox } from "./Inbox";
import { Notifications } from "./Notifications";
import { ThisBrowser } from "./ThisBrowser";
import { Tokens } from "./Tokens";
import { Webhooks } from "./Webhooks";

const anyone = () => true;
const isAdmin = ({ role }: Principal) => role === "admin";

const FIRST_TAB = { name: "", label: "This browser", Content: ThisBrowser, isFor: anyone };
const TABS = [
  FIRST_TAB,
  { name: "notifications", label: "Notifications", Content: Notifications, isFor: isPerson },
  { name: "defaults", label: "Task defaults", Content: Defaults, isFor: isAdmin },
  { name: "harnesses", label: "Harnesses", Content: Harnesses, isFor: anyone },
  { name: "tokens", label: "Tokens", Content: Tokens, isFor: isAdmin },
  { name: "webhooks", label: "Webhooks", Content: Webhooks, isFor: anyone },
  { name: "inbox", label: "Inbox", Content: Inbox, isFor: isAdmin },
  { name: "disk", label: "Disk", Content: Disk, isFor: isAdmin },
];

export function SettingsPage({ tab }: { tab?: string }) {
  const { me } = useAccount();
  const tabs = TABS.filter(({ isFor }) => isFor(me));
  const shown = tabs.find(({ name }) => name === tab) ?? FIRST_TAB;
  return (
    <Page title="Settings">
      <nav className="tabs" aria-label="Settings">
        {tabs.map(({ name, label }) => (
          <a
            key={name}
            href={paths.settings(name)}
            aria-current={name === shown.name ? "page" : undefined}
          >
            {label}
          </a>
        ))}
      </nav>
      <shown.Content />
    </Page>
  );
}
