import { Search } from "lucide-react";
import { type KeyboardEvent, useEffect, useRef, useState } from "react";
import { useFilter } from "../shell/address";
import { Input } from "../ui/Field";
import { Page } from "../ui/Page";
import { Empty } from "../ui/states";
import { Results } from "./Results";
import { SEARCH_BOX } from "./shortcut";

const TYPING_PAUSE_MS = 200;
// As much as `task.list` takes.
const LONGEST_QUERY = 200;
const STEPS: Partial<Record<string, number>> = { ArrowDown: 1, ArrowUp: -1 };

/** One box that finds sessions and tasks. */
export function SearchPage() {
  const [typed, setTyped] = useFilter("q");
  const query = useAfterPause(sendable(typed));
  const results = useRef<HTMLDivElement>(null);
  return (
    <Page title="Search">
      <div className="stack wide" onKeyDown={moveFocus}>
        <form
          className="row"
          role="search"
          onSubmit={(event) => {
            event.preventDefault();
            // This also puts a phone's keyboard away.
            results.current?.focus({ preventScroll: true });
          }}
        >
          <Input
            id={SEARCH_BOX}
            className="grow"
            type="search"
            aria-label="Search sessions and tasks"
            placeholder="Search sessions and tasks"
            autoComplete="off"
            autoFocus={!typed}
            maxLength={LONGEST_QUERY}
            value={typed}
            onChange={setTyped}
          />
        </form>
        <div ref={results} className="stack wide" role="group" aria-label="Results" tabIndex={-1}>
          {query ? (
            <Results query={query} />
          ) : (
            <Empty title="Find earlier work" icon={Search}>
              <p>
                Sessions are found by their titles, prompts, replies and changed paths. Tasks are
                found by their keys and first lines.
              </p>
            </Empty>
          )}
        </div>
      </div>
    </Page>
  );
}

/** An address can hold what the box doesn't take. */
function sendable(text: string): string {
  return [...text.replace(/[\p{Cc}\p{Cs}]/gu, " ").trim()].slice(0, LONGEST_QUERY).join("");
}

function useAfterPause(text: string): string {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}

/** The arrow keys go from the box through the results, unless they are choosing a character. */
function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const step = STEPS[event.key];
  if (!step || event.nativeEvent.isComposing) return;
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>("input, a, button")];
  const next = stops[Math.max(stops.indexOf(event.target as HTMLElement), 0) + step];
  if (!next) return;
  event.preventDefault();
  next.focus();
}
