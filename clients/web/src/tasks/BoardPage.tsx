import { CalendarClock, Plus } from "lucide-react";
import type { TaskInfo } from "turnkeeper-client";
import { onTaskChange } from "../data/triggers";
import { usePages, useQuery } from "../data/use-query";
import { useFilter, useFlag } from "../shell/address";
import { paths } from "../shell/routes";
import { Checkbox, Input, Select } from "../ui/Field";
import { Page } from "../ui/Page";
import { Await, Empty, More } from "../ui/states";
import { Board } from "./Board";
import { Quotas } from "./Quotas";
import { STATUSES } from "./status";

const STATUS_CHOICES = Object.entries(STATUSES).map(
  ([status, { label }]) => [status as TaskInfo["status"], label] as const,
);

export function BoardPage() {
  const [search, setSearch] = useFilter("search");
  const [status, setStatus] = useFilter("status", STATUS_CHOICES);
  const [workspace, setWorkspace] = useFilter("workspace");
  const [archived, setArchived] = useFlag("archived");
  const filters = {
    search: search.trim() || undefined,
    status: status || undefined,
    workspace: workspace || undefined,
  };
  const params = { ...filters, archived };
  const query = usePages("task.list", params, onTaskChange);
  const offered = useQuery("options.get", {}).data?.workspaces.map((each) => each.workspaceId);
  // The address may name one that is gone, and a filter that can't be seen can't be lifted.
  const names = new Set([...(offered ?? []), workspace].filter(Boolean));
  const workspaces = Array.from(names, (id) => [id, id] as const);
  return (
    <Page
      title="Tasks"
      actions={
        <a className="button primary" href={paths.newTask}>
          <Plus /> New task
        </a>
      }
    >
      <Quotas />
      <div className="row filters" role="search">
        <Input
          className="grow"
          type="search"
          aria-label="Search"
          placeholder="Search keys and first lines"
          maxLength={200}
          value={search}
          onChange={setSearch}
        />
        <Select
          aria-label="Status"
          value={status}
          onChange={setStatus}
          choices={[["", "Any status"], ...STATUS_CHOICES]}
        />
        {workspaces.length > 0 && (
          <Select
            aria-label="Workspace"
            value={workspace}
            onChange={setWorkspace}
            choices={[["", "Any workspace"], ...workspaces]}
          />
        )}
        <Checkbox value={archived} onChange={setArchived}>
          Include archived
        </Checkbox>
      </div>
      <Await query={query}>
        {(pages) => {
          const tasks = pages.flatMap((page) => page.tasks);
          const total = pages.at(-1)?.total ?? 0;
          // Other filters start a new selection, so that no task is archived while it is hidden.
          if (tasks.length > 0)
            return (
              <Board key={JSON.stringify(params)} tasks={tasks} total={total} filters={params} />
            );
          if (Object.values(filters).some(Boolean)) return <Empty title="No task matches" />;
          return (
            <Empty title="No tasks yet" icon={CalendarClock}>
              <p>
                A task runs unattended, now or on a schedule, until the agent is done and your check
                agrees.
              </p>
            </Empty>
          );
        }}
      </Await>
      <More loadMore={query.loadMore} />
    </Page>
  );
}
