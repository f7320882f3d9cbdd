// Generated from schemas/openrpc.json by `make schemas`.

export type JsonObject = Record<string, unknown>;

export type Reason =
  | "parse_error"
  | "invalid_request"
  | "method_not_found"
  | "invalid_params"
  | "internal_error"
  | "unauthenticated"
  | "forbidden"
  | "not_found"
  | "not_queued"
  | "not_editable"
  | "empty_prompt"
  | "queue_full"
  | "id_conflict"
  | "version_conflict"
  | "not_pending"
  | "ambiguous"
  | "too_large"
  | "unavailable"
  | "invalid_state"
  | "bad_cursor"
  | "task_exists"
  | "conflict"
  | "check_failed";

/** The server has stored an action. */
export interface Accepted {
  /** The action's id. */
  actionId: string;
  /** `queued` while the action waits, and `sent` in every other state. */
  status: "queued" | "sent";
  /** The action's state at the time of this reply. */
  state: "cancelled" | "completed" | "failed" | "interrupted" | "queued" | "removed" | "running";
  /** The revision of the queue at the time of this reply. */
  revision: number;
}

/** An action in any state. */
export interface ActionInfo {
  /** The action's id. */
  actionId: string;
  /** The `type` that the action was submitted with, or `undo`. */
  kind: "compact" | "prompt" | "respondElicitation" | "respondToPermission" | "setConfigOption" | "setModel" | "stop" | "undo";
  /** The action's present state. */
  state: "cancelled" | "completed" | "failed" | "interrupted" | "queued" | "removed" | "running";
  /** The prompt's latest text. Lists leave it out. */
  prompt?: string;
  /** Files that the prompt refers to. Lists leave them out. */
  attachments?: Attachment[];
  /** The person who did this, or for whom a bot did it. Absent if there is none. */
  actorUserId?: string;
  /** When the action was accepted. */
  createdAt: string;
  /** When the action ended, if it has. */
  finishedAt?: string;
  /** The ACP stop reason that the harness reported, if any. */
  stopReason?: string;
  /** What went wrong, if anything did. */
  error?: string;
  /** What the turn cost in US dollars. Absent until it ends, or if the agent reported no cost. */
  costUsd?: number;
  /** What it changed in the session's folder. Absent if its harness keeps no checkpoints. */
  changes?: Changes;
  /** The id of the undo that has taken this turn back, until it is redone. */
  undoneBy?: string;
  /** For an undo, what it took back. */
  undoes?: Undoing;
  /** The action id of the turn that a usage limit cut off, if this one takes that up again. */
  continues?: string;
  /** If a usage limit cut the turn off, the action id of the entry that takes it up again. */
  continuedBy?: string;
}

export interface ActionList {
  /** The session's id. */
  agentSessionId: string;
  /** Lists only the actions whose id starts with this. */
  idPrefix?: string;
  /** The `nextCursor` of the page before. Leave it out to get the first page. */
  cursor?: string;
  /** The largest number of items that the page may hold. */
  limit?: number;
}

/** An action was accepted. */
export interface ActionLogged {
  /** Says which kind of object this is. */
  kind: "action";
  /** The entry's number in the session's log, which counts from 1 without gaps. */
  seq: number;
  /** When the entry was logged. */
  createdAt: string;
  /** The id of the action that the entry is about, if any. */
  requestId?: string;
  /** The person who did this, or for whom a bot did it. Absent if there is none. */
  actorUserId?: string;
  /** The name of the program that acted, if one did. */
  bot?: string;
  /** The type of the action. */
  type: "compact" | "prompt" | "respondElicitation" | "respondToPermission" | "setConfigOption" | "setModel" | "stop" | "undo";
  /** A prompt's text, as it was first submitted. */
  prompt?: string;
  /** Files that the prompt refers to. */
  attachments?: Attachment[];
  /** The action that this one is a copy of, if `queue.retry` made it. */
  retryOf?: string;
  /** The model that a `setModel` chose. */
  model?: string;
  /** The option that a `setConfigOption` set. */
  configId?: string;
  /** The value that a `setConfigOption` chose. */
  value?: string | boolean;
  /** What an `undo` took back. */
  undoes?: Undoing;
  /** The action id of the turn that a usage limit cut off, if this one takes that up again. */
  continues?: string;
}

export interface ActionPage {
  /** The actions on this page, newest first. */
  actions: ActionInfo[];
  /** Pass this as `cursor` to get the next page. Absent if there is none. */
  nextCursor?: string;
}

/** Params that name one action of a session. */
export interface ActionParams {
  /** The session's id. */
  agentSessionId: string;
  /** The action's id. */
  actionId: string;
}

/** Names the action to wait for. */
export interface ActionWait {
  /** The session's id. */
  agentSessionId: string;
  /** The action's id. */
  actionId: string;
  /** After this many milliseconds, the server answers with the action as it stands. */
  timeoutMs?: number;
}

/** What happened when the harness tried to start one agent. */
export interface AgentCheckup {
  /** The agent's id. */
  id: string;
  /** The program that starts the agent, or null if there is none. */
  program: string | null;
  /** Whether the agent is ready, needs a login, or didn't start. */
  status: "broken" | "loggedOut" | "ready";
  /** Whether the agent is logged in. Absent if it opens a session but doesn't say. */
  loggedIn?: boolean;
  /** The version that the agent reports. */
  version?: string;
  /** What is wrong, in words. */
  problem?: string;
  /** Why the agent may change things without asking, if it may. */
  mayActUnasked?: string;
  /** The level of sandbox that the agent runs in. */
  sandbox?: "basic" | "off" | "workspace";
  /** How much of its subscription the agent has used, if it says. */
  quota?: QuotaWindow[];
}

/** An agent that a harness can run. */
export interface AgentOffer {
  /** What a session gives as its `agentPreset` to get this agent. */
  id: string;
  /** A name for people to read. */
  name?: string;
  /** If true, this agent is never the default. The default is the first of the others. */
  onlyWhenNamed?: boolean;
  /** True if the agent asks before it changes anything. */
  asks?: boolean;
  /** The level of sandbox that it runs in. Absent if the harness can't honour a session's `sandbox`. */
  sandbox?: "basic" | "off" | "workspace";
  /** The tightest `sandbox` that a session of this agent may ask for. */
  maxSandbox?: "basic" | "workspace";
  /** Whether the agent reports what it spends. Absent if the harness doesn't know. */
  reportsCost?: boolean;
}

/** Tells a harness that someone is writing a prompt, which may never be sent. */
export interface AgentPrepare {
  /** The session's id. */
  agentSessionId: string;
  /** The id of the agent to run. */
  agentPreset: string;
  /** The id of the workspace. Without it, the agent works in a scratch folder. */
  workspace?: string;
  /** The folder to work in, if it is a worktree or was added with `workspace.add`. */
  workspacePath?: string;
  /** The model and options to apply before the turn. */
  settings?: AgentSettings;
  /** The id under which the agent can resume, from the latest `agent.report`. */
  resumeId?: string;
  /** The least level of sandbox that the session accepts. */
  sandbox?: "basic" | "workspace";
  /** How many US dollars the session's run may still spend. */
  maxCostUsd?: number;
  /** Present if the folder is the session's own worktree. */
  worktree?: Worktree;
  /** The session's own MCP servers, for a harness that can do `mcp`. */
  mcpServers?: McpServer[];
  /** Who is writing it. For a bot that acts for someone, it is that person. */
  actorUserId: string;
}

/** What is known of the quota of one agent on one harness. */
export interface AgentQuota {
  /** The harness's name. */
  harness: string;
  /** The agent's id. */
  agentPreset: string;
  /** What the agent last reported, without the periods that have started afresh since. */
  quota?: QuotaWindow[];
  /** When it reported that. */
  reportedAt?: string;
  /** Until when its work waits for a usage limit, if it does. */
  limitedUntil?: string;
}

/** What a harness has learned about a session's agent. Absent fields stay as they are. */
export interface AgentReport {
  /** The session's id. */
  agentSessionId: string;
  /** The id under which the agent can resume. An empty one says that its context is lost. */
  resumeId?: string;
  /** The ACP config options that the agent offers. */
  configOptions?: JsonObject[];
  /** The settings that the agent refused. The server drops them from the session. */
  rejected?: AgentSettings;
  /** Why the agent may change things without asking. An empty text says that it can't. */
  mayActUnasked?: string;
  /** How much of its subscription the agent has used. */
  quota?: QuotaWindow[];
}

/** What `setModel` and `setConfigOption` have chosen. */
export interface AgentSettings {
  /** The chosen model. */
  model?: string;
  /** The chosen value of each option, by the option's id. */
  options?: Record<string, string | boolean>;
}

/** Output of the agent between turns. */
export interface AgentUpdate {
  /** The session's id. */
  agentSessionId: string;
  /** ACP session updates, in the order in which the agent sent them. */
  updates: JsonObject[];
}

/** Allow these kinds of tool call and these commands, and ask about the rest. */
export interface AllowKinds {
  /** The ACP tool kinds to allow without asking a person. With `all`, whatever no `deny` rule matches is allowed, and nobody is asked. */
  allow: ("delete" | "edit" | "execute" | "fetch" | "move" | "other" | "read" | "search" | "switch_mode" | "think")[] | "all";
  /** Rules for shell commands, which come before the kinds. */
  commands?: CommandRules;
}

/** A question closed. If it names no actor, `permissions` or the turn's end closed it. */
export interface AnswerLogged {
  /** Says which kind of object this is. */
  kind: "answer";
  /** The entry's number in the session's log, which counts from 1 without gaps. */
  seq: number;
  /** When the entry was logged. */
  createdAt: string;
  /** The id of the action that the entry is about, if any. */
  requestId?: string;
  /** The person who did this, or for whom a bot did it. Absent if there is none. */
  actorUserId?: string;
  /** The name of the program that acted, if one did. */
  bot?: string;
  /** The `requestId` of the question. */
  questionId: string;
  /** How the question was answered. */
  answer: Selected | Cancelled | Elicited;
  /** The part of `permissions` that answered, such as `commands.deny: git push` or `allow: edit`. With an actor, it is what their answer added. */
  rule?: string;
}

export interface Answered {
  /** How the question was answered. */
  answer: Selected | Cancelled | Elicited;
}

export interface ArchiveResult {
  /** The task's key. */
  key: string;
  /** Whether the task was archived, restored or deleted, as was asked. */
  ok: boolean;
  /** Why it wasn't. */
  error?: string;
}

export interface Archived {
  /** The result for each task, if the call gave `keys`. */
  results?: ArchiveResult[];
}

/** A question that the agent asked during a turn. */
export interface Asked {
  /** What the agent asked. */
  question: PermissionQuestion | Elicitation;
  /** How it was answered. Absent while it is open. */
  answer?: Selected | Cancelled | Elicited;
  /** Who answered. Absent if `permissions` or the end of the turn did. */
  actorUserId?: string;
  /** The part of `permissions` that answered, or that the person's answer added. */
  rule?: string;
  /** How many parts of the reply came before the question. */
  partsBefore: number;
}

/** A file that a prompt refers to. It reaches the agent as a `resource_link` block. */
export interface Attachment {
  /** Any URI that the agent can open, or one that `attachment.upload` gave for this session. */
  uri: string;
  /** The file's name. */
  name: string;
  /** The file's media type, such as `image/png`. */
  mimeType?: string;
  /** The file's size in bytes. */
  size?: number;
}

export interface AttachmentGet {
  /** The session's id. */
  agentSessionId: string;
  /** The `uri` that `attachment.upload` gave for this session. */
  uri: string;
}

/** A file to store with a session. */
export interface AttachmentUpload {
  /** The session's id. */
  agentSessionId: string;
  /** The file's name. */
  name: string;
  /** The file's bytes, in base64. */
  data: string;
  /** The file's media type, such as `image/png`. */
  mimeType?: string;
}

/** Something that needs a person, and stays in the digest until it is dealt with. */
export interface Attention {
  /** What sort of thing needs attention. */
  kind: "inbox" | "notify" | "question" | "queue" | "run" | "task" | "webhook";
  /** What happened, in words. */
  text: string;
  /** The session that it concerns, if any. */
  agentSessionId?: string;
  /** The key of the task that it concerns, if any. */
  key?: string;
  /** The id to pass to `digest.dismiss`. An item without one can't be dismissed. */
  id?: string;
  /** When it happened, if that is known. Under `waiting`, it is when the wait ends. */
  at?: string;
  /** For a run, how it ended. */
  result?: "done" | "failed" | "interrupted" | "review" | "stopped";
}

/** One recorded call. */
export interface AuditEntry {
  /** The entry's id. */
  id: string;
  /** When the change was made. */
  createdAt: string;
  /** Who made the call. */
  name: string;
  /** The method that was called. */
  method: string;
  /** The session id, task key or name that the call was about. */
  subject?: string;
  /** The call's params, with `…` in place of each hidden value. */
  params: JsonObject;
}

/** Every filter given must match. */
export interface AuditList {
  /** Lists only the calls that this name made. */
  name?: string;
  /** Lists only the calls of this method. */
  method?: string;
  /** Lists only the calls about this session id, task key or name. */
  subject?: string;
  /** The `nextCursor` of the page before. Leave it out to get the first page. */
  cursor?: string;
  /** The largest number of items that the page may hold. */
  limit?: number;
}

export interface AuditPage {
  /** The entries on this page, newest first. */
  entries: AuditEntry[];
  /** Pass this as `cursor` to get the next page. Absent if there is none. */
  nextCursor?: string;
}

/** A task that another is waiting for. */
export interface Awaited {
  /** The task's key. */
  key: string;
  /** Why it won't become `done` by itself. Absent while it is pending or running. */
  problem?: string;
}

/** No choice was made. A question whose turn ends is closed with this answer. */
export interface Cancelled {
  /** Says which kind of object this is. */
  kind: "cancelled";
}

/** The day's spending has reached the cap, so no run or round starts. */
export interface CapReached {
  /** The cap, in US dollars. */
  maxCostUsdPerDay: number;
  /** When the day ends. */
  until: string;
}

/** One file that changed. */
export interface ChangedFile {
  /** Its path from the session's folder. A byte that isn't UTF-8 is spelled like `\xe9`. */
  path: string;
  /** What happened to it. */
  status: "added" | "deleted" | "modified" | "renamed";
  /** How many lines were added. Absent if the file isn't text. */
  additions?: number;
  /** How many lines were deleted. Absent if the file isn't text. */
  deletions?: number;
  /** The path that a renamed file had before. */
  from?: string;
}

/** A summary of what changed in a folder. */
export interface Changes {
  /** The files that changed, by path. A long list is cut. */
  files: ChangedFile[];
  /** How many files changed, listed or not. */
  totalFiles: number;
  /** How many lines were added in all. */
  additions: number;
  /** How many lines were deleted in all. */
  deletions: number;
  /** What changed but wasn't kept. A long list is cut. */
  skipped?: SkippedFile[];
  /** True if another session's turn ran in the folder meanwhile. Its edits are here too. */
  overlapped?: boolean;
  /** Why there is no checkpoint. If this is present, files may have changed unseen. */
  error?: string;
}

/** Chooses the changes to show. */
export interface ChangesGet {
  /** The session's id. */
  agentSessionId: string;
  /** A turn or an undo. Without it, the whole session, which in a worktree is all that differs from its base. */
  actionId?: string;
  /** Shows only this file, or what is in this folder. */
  path?: string;
}

/** Names the session whose work is to land. */
export interface ChangesLand {
  /** The session's id. */
  agentSessionId: string;
  /** The branch to merge into. By default it is the one that the work started from. */
  into?: string;
  /** The message of the merge commit. */
  message?: string;
}

/** The harness has said what a turn changed that had already ended without it. */
export interface ChangesLogged {
  /** Says which kind of object this is. */
  kind: "changes";
  /** The entry's number in the session's log, which counts from 1 without gaps. */
  seq: number;
  /** When the entry was logged. */
  createdAt: string;
  /** The id of the action that the entry is about, if any. */
  requestId?: string;
  /** The person who did this, or for whom a bot did it. Absent if there is none. */
  actorUserId?: string;
  /** The name of the program that acted, if one did. */
  bot?: string;
  /** What the turn changed in the session's folder. */
  changes: Changes;
}

/** A task's check. */
export interface Check {
  /** The command to run in bash. */
  command: string;
  /** The globs of the protected paths. Absent for the harness's default. */
  protect?: string[];
}

/** Run a task's check, and again with the protected paths as they were, if any has changed. */
export interface CheckJob {
  /** Says which kind of object this is. */
  kind: "check";
  /** The session's id. */
  agentSessionId: string;
  /** The id of the workspace. Without it, the session has a scratch folder. */
  workspace?: string;
  /** The folder to work in, if it is a worktree or was added with `workspace.add`. */
  workspacePath?: string;
  /** With `worktree`, the workspace's own folder, if it was added with `workspace.add`. */
  workspaceRoot?: string;
  /** Present if the session has a worktree, or had one. */
  worktree?: Worktree;
  /** The id of the session's agent. */
  agentPreset?: string;
  /** The least level of sandbox that the session accepts. */
  sandbox?: "basic" | "workspace";
  /** The job's id, which is also the request's id. */
  jobId: string;
  /** If true, don't begin the job. If it was begun before, say how it came out. */
  settleOnly?: boolean;
  /** The command to run in bash. */
  command: string;
  /** The globs of the protected paths. Absent for the harness's default. */
  protect?: string[];
  /** The action id of the first turn since the run began, or was last taken up again. */
  since?: string;
}

/** A harness's report on its agents. */
export interface Checkup {
  /** The result for each agent. */
  agents: AgentCheckup[];
  /** The path of each workspace whose folder is missing, by the workspace's id. */
  missingFolders?: Record<string, string>;
  /** The tool that provides the sandbox, such as bubblewrap. */
  confinedBy?: string;
  /** What is different inside the sandbox, or why there is none. */
  caveats?: string[];
  /** The version of git that keeps its checkpoints. */
  git?: string;
  /** Why it can't show, undo or land changes, if it can't. */
  whyNoChanges?: string;
  /** The tightest level that its sandbox can give. */
  maxSandbox?: "basic" | "workspace";
}

/** Rules for shell commands. Each is the first words of a command, such as `git push`. */
export interface CommandRules {
  /** A request is allowed if every command in it starts with one of these. */
  allow?: string[];
  /** A request is rejected if any command in it starts with one of these. */
  deny?: string[];
}

/** Commit what is uncommitted in the worktree, so that its branch is the whole result. */
export interface CommitJob {
  /** Says which kind of object this is. */
  kind: "commit";
  /** The session's id. */
  agentSessionId: string;
  /** The id of the workspace. Without it, the session has a scratch folder. */
  workspace?: string;
  /** The folder to work in, if it is a worktree or was added with `workspace.add`. */
  workspacePath?: string;
  /** With `worktree`, the workspace's own folder, if it was added with `workspace.add`. */
  workspaceRoot?: string;
  /** Present if the session has a worktree, or had one. */
  worktree?: Worktree;
  /** The id of the session's agent. */
  agentPreset?: string;
  /** The least level of sandbox that the session accepts. */
  sandbox?: "basic" | "workspace";
  /** The job's id, which is also the request's id. */
  jobId: string;
  /** If true, don't begin the job. If it was begun before, say how it came out. */
  settleOnly?: boolean;
  /** What the work is, in one line. */
  title: string;
}

/** Take a turn in which the agent shortens its context. */
export interface Compact {
  /** Says which kind of object this is. */
  type: "compact";
  /** The session's id. */
  agentSessionId: string;
  /** The id to give the action. By default it is the request's id if that is a UUID, or else a new one. */
  actionId?: string;
}

/** The settings and defaults for tasks. `ConfigFields` describes each. */
export interface Config {
  /** The most runs that may go on at once. */
  maxConcurrent: number;
  /** Once all turns together have cost this many US dollars in a day, no run or round starts. */
  maxCostUsdPerDay?: number;
  /** Among due tasks, the one with the highest priority starts first. */
  priority: number;
  /** The most rounds that a run may take. */
  maxGoalRounds: number;
  /** How often a blocked agent is asked to find another way. */
  maxBlockedResumes: number;
  /** If true, a one-off task is archived when it ends `done`. */
  autoArchive: boolean;
  /** How many rounds in a row without a tool call count as being blocked. */
  stallThreshold: number;
  /** A run fails if its harness is away for this many times 10 seconds. */
  unknownThreshold: number;
  /** How many failed launches in a row, or failed turns in a row, fail a run. */
  maxAttempts: number;
  /** The id of the agent that was asked for. */
  agentPreset?: string;
  /** The id of the workspace in which runs work. */
  workspace?: string;
  /** The global webhook's URL. Only admins are shown it. */
  webhook?: string;
  /** The folder to use as the inbox, in place of `inbox/` in the data folder. */
  queueDir?: string;
  /** The `deadline` of tasks that set none. */
  defaultDeadline?: string;
}

/** A change to the config. Absent fields stay as they are, and null restores a default. */
export interface ConfigSet {
  /** Among due tasks, the one with the highest priority starts first. */
  priority?: number | null;
  /** The URL to which the ending of each run is posted. */
  webhook?: string | null;
  /** The id of the workspace in which runs work. */
  workspace?: string | null;
  /** The id of the agent that was asked for. */
  agentPreset?: string | null;
  /** The most rounds that a run may take. */
  maxGoalRounds?: number | null;
  /** How often a blocked agent is asked to find another way. */
  maxBlockedResumes?: number | null;
  /** If true, a one-off task is archived when it ends `done`. */
  autoArchive?: boolean | null;
  /** How many rounds in a row without a tool call count as being blocked. */
  stallThreshold?: number | null;
  /** A run fails if its harness is away for this many times 10 seconds. */
  unknownThreshold?: number | null;
  /** How many failed launches in a row, or failed turns in a row, fail a run. */
  maxAttempts?: number | null;
  /** The most runs that may go on at once. */
  maxConcurrent?: number | null;
  /** Once all turns together have cost this many US dollars in a day, no run or round starts. */
  maxCostUsdPerDay?: number | null;
  /** The folder to use as the inbox, in place of `inbox/` in the data folder. */
  queueDir?: string | null;
  /** The `deadline` of tasks that set none. */
  defaultDeadline?: string | null;
  /** Must be true to choose a `queueDir` that already holds task files, which then run. */
  takeExistingFiles?: boolean;
}

/** Something other than text, such as an image. */
export interface ContentPart {
  /** Says which kind of object this is. */
  type: "content";
  /** The ACP content block. */
  content: JsonObject;
}

/** One event to be posted to one URL. */
export interface Delivery {
  /** The `webhook-id` header of every attempt. */
  id: string;
  /** The event's type, such as `task.failed`. */
  type: string;
  /** The event in one line. */
  text: string;
  /** Where it is posted. */
  url: string;
  /** Whether it is still being tried, was delivered, or was given up. */
  state: "delivered" | "failed" | "pending";
  /** How many attempts have been made. */
  attempts: number;
  /** When the event happened. */
  createdAt: string;
  /** When it will be tried next, if it will. */
  nextAttemptAt?: string;
  /** Why the last attempt failed. */
  error?: string;
}

export interface DeliveryList {
  /** Lists only the deliveries in this state. */
  state?: "delivered" | "failed" | "pending";
  /** The `nextCursor` of the page before. Leave it out to get the first page. */
  cursor?: string;
  /** The largest number of items that the page may hold. */
  limit?: number;
}

export interface DeliveryPage {
  /** The deliveries on this page, newest first. */
  deliveries: Delivery[];
  /** Pass this as `cursor` to get the next page. Absent if there is none. */
  nextCursor?: string;
}

/** Changes in full. */
export interface Diff {
  /** The files that changed, by path. */
  files: ChangedFile[];
  /** A unified diff in git's form, with paths from the session's folder. */
  patch: string;
  /** True if `patch` or `files` was cut. Ask again with a `path` for the rest. */
  truncated?: boolean;
  /** True if `patch` spells bytes that aren't UTF-8 like `\xe9`, so that it can't be applied. */
  escaped?: boolean;
}

/** Asks a harness for changes in full. */
export interface DiffRead {
  /** The session's id. */
  agentSessionId: string;
  /** The id of the workspace. Without it, the session has a scratch folder. */
  workspace?: string;
  /** The folder to work in, if it is a worktree or was added with `workspace.add`. */
  workspacePath?: string;
  /** With `worktree`, the workspace's own folder, if it was added with `workspace.add`. */
  workspaceRoot?: string;
  /** Present if the session has a worktree, or had one. */
  worktree?: Worktree;
  /** The id of the session's agent. */
  agentPreset?: string;
  /** The least level of sandbox that the session accepts. */
  sandbox?: "basic" | "workspace";
  /** A turn or an undo. Without it, the whole session. */
  actionId?: string;
  /** Only this file, or what is in this folder. */
  path?: string;
  /** The merge commit, if the worktree is gone because it landed. */
  landed?: string;
  /** The commit that holds the work, if the worktree is gone because it was discarded. */
  discarded?: string;
}

/** What ended in a period, and what needs a person. */
export interface Digest {
  /** When the period starts. */
  since: string;
  /** Counts and costs for the whole period. */
  totals: Totals;
  /** The runs that ended, oldest first. */
  runs: RunDigest[];
  /** The prompts that ended, oldest first. */
  prompts: PromptDigest[];
  /** What needs a person, however old it is. */
  attention: Attention[];
  /** True if some kind of item was cut to its newest 200. */
  truncated?: boolean;
  /** The queues and runs that are waiting out a usage limit, which needs nobody. */
  waiting?: Attention[];
  /** Present while `maxCostUsdPerDay` holds back runs and rounds. */
  dailyCap?: CapReached;
}

/** Names the item to dismiss. */
export interface DigestDismiss {
  /** The `id` of an item under `attention`. */
  id: string;
}

/** Chooses the period of the digest. */
export interface DigestGet {
  /** The ISO 8601 time at which the period starts. By default it is 24 hours ago. */
  since?: string;
}

/** Keep the work reachable for 30 days, and remove the worktree and its branch. */
export interface DiscardJob {
  /** Says which kind of object this is. */
  kind: "discard";
  /** The session's id. */
  agentSessionId: string;
  /** The id of the workspace. Without it, the session has a scratch folder. */
  workspace?: string;
  /** The folder to work in, if it is a worktree or was added with `workspace.add`. */
  workspacePath?: string;
  /** With `worktree`, the workspace's own folder, if it was added with `workspace.add`. */
  workspaceRoot?: string;
  /** Present if the session has a worktree, or had one. */
  worktree?: Worktree;
  /** The id of the session's agent. */
  agentPreset?: string;
  /** The least level of sandbox that the session accepts. */
  sandbox?: "basic" | "workspace";
  /** The job's id, which is also the request's id. */
  jobId: string;
  /** If true, don't begin the job. If it was begun before, say how it came out. */
  settleOnly?: boolean;
  /** What the work is, in one line. */
  title: string;
}

/** The worktree and its branch are gone. */
export interface Discarded {
  /** The commit that holds the discarded work. */
  commit: string;
  /** A command that brings the work back as a branch, when it is run in the workspace. */
  restore: string;
  /** Until when that command works. */
  keptUntil: string;
  /** The folder on the harness that keeps, for as long, the files that couldn't be committed. */
  setAside?: string;
}

/** The room that a harness's own folders take, in bytes. */
export interface DiskMeasured {
  /** That of worktrees, and of files that were set aside when one was discarded. */
  worktrees: number;
  /** That of checkpoints. */
  checkpoints: number;
  /** That of scratch folders, and of copies of attachments. */
  scratch: number;
  /** The worktrees of deleted sessions. */
  left?: LeftWorktree[];
}

/** How much room one kind of thing takes in one place. */
export interface DiskUse {
  /** What takes it. */
  kind: "checkpoints" | "runFolders" | "scratch" | "sessions" | "worktrees";
  /** How many bytes it takes. */
  bytes: number;
  /** The harness on whose disk it is. Without one, it is on the server's. */
  harness?: string;
}

/** A turn didn't reach the agent. A repeat of the same error is not logged. */
export interface DispatchFailureLogged {
  /** Says which kind of object this is. */
  kind: "dispatchFailed";
  /** The entry's number in the session's log, which counts from 1 without gaps. */
  seq: number;
  /** When the entry was logged. */
  createdAt: string;
  /** The id of the action that the entry is about, if any. */
  requestId?: string;
  /** The person who did this, or for whom a bot did it. Absent if there is none. */
  actorUserId?: string;
  /** The name of the program that acted, if one did. */
  bot?: string;
  /** Why the harness couldn't start the turn. */
  error: string;
}

/** A waiting prompt was edited. */
export interface EditLogged {
  /** Says which kind of object this is. */
  kind: "edit";
  /** The entry's number in the session's log, which counts from 1 without gaps. */
  seq: number;
  /** When the entry was logged. */
  createdAt: string;
  /** The id of the action that the entry is about, if any. */
  requestId?: string;
  /** The person who did this, or for whom a bot did it. Absent if there is none. */
  actorUserId?: string;
  /** The name of the program that acted, if one did. */
  bot?: string;
  /** The new text. */
  prompt: string;
  /** The entry's version after this edit. */
  version: number;
  /** The new attachments, if the edit replaced them. */
  attachments?: Attachment[];
}

/** A form to fill in, or an address to visit. */
export interface Elicitation {
  /** Says which kind of object this is. */
  kind: "elicitation";
  /** The question's id. */
  requestId: string;
  /** What the agent asks, in words. */
  message: string;
  /** The JSON Schema of the form to fill in. */
  requestedSchema?: JsonObject;
  /** The address to visit. */
  url?: string;
}

export interface Elicited {
  /** Says which kind of object this is. */
  kind: "elicited";
  /** Whether the person accepted, declined or cancelled. */
  action: "accept" | "cancel" | "decline";
  /** The values that were filled in to the form. */
  content?: JsonObject;
}

/** A result with nothing to say. */
export type Empty = Record<string, never>;

/** One run of a task. */
export interface Execution {
  /** The run's id. */
  id: string;
  /** The id of the session in which the run works. */
  sessionId: string;
  /** 1 at first, and one more for each retry after a failed launch or turn. */
  attempt: number;
  /** When the run was due. */
  dueAt: string;
  /** When the run started. */
  startedAt: string;
  /** When the run ended, if it has. */
  endedAt?: string;
  /** How the run ended, if it has. */
  result?: "done" | "failed" | "interrupted" | "review" | "stopped";
  /** Why the run didn't end `done`. */
  error?: string;
  /** Says that the run passed `maxCostUsd` or `maxTokens`, that such a cap couldn't apply, or that a `deny` rule rejected a command. */
  warning?: string;
  /** The folder on the server that holds the run's reports. The agent doesn't work there. */
  workDir: string;
  /** How many rounds the run has had. */
  rounds: number;
  /** How often the agent was asked to find another way. */
  blockedResumes: number;
  /** What the run has cost in US dollars. Absent if that is unknown. */
  costUsd?: number;
  /** The tokens that its agent has reported for it. Absent if it has reported none. */
  tokens?: number;
  /** The git branch of the run's worktree, if it has one. */
  branch?: string;
  /** The folder in that worktree where the agent works, on the harness. */
  worktree?: string;
  /** What all its turns changed, with the first 20 files. Absent if its harness keeps no checkpoints. */
  changes?: Changes;
  /** What has become of the work in its worktree. */
  landing?: Landing;
  /** Present if it ended `review`, also once that has been accepted. */
  review?: Review;
  /** What the sandbox last blocked in a round, and the way on, if that could be told. */
  sandboxNotice?: string;
  /** Why its check wasn't protected, if it should have been. */
  unprotected?: string;
  /** True from a later change in an ended run's session until its check has run again. */
  rechecking?: boolean;
  /** Until when it waits for its agent's usage limit, if it does. */
  limitedUntil?: string;
  /** Until when its next round is held back by `maxCostUsdPerDay`, if it is. */
  cappedUntil?: string;
  /** How often it has waited for a usage limit. */
  waits?: number;
  /** How many milliseconds those waits and any for the daily cap took, once they are over. */
  waitedMs?: number;
}

export interface ExecutionPage {
  /** The runs on this page, newest first. */
  executions: Execution[];
  /** Pass this as `cursor` to get the next page. Absent if there is none. */
  nextCursor?: string;
}

/** A stored file. */
export interface FileContent {
  /** The file's bytes, in base64. */
  data: string;
}

/** An action reached its final state. */
export interface FinishLogged {
  /** Says which kind of object this is. */
  kind: "finished";
  /** The entry's number in the session's log, which counts from 1 without gaps. */
  seq: number;
  /** When the entry was logged. */
  createdAt: string;
  /** The id of the action that the entry is about, if any. */
  requestId?: string;
  /** The person who did this, or for whom a bot did it. Absent if there is none. */
  actorUserId?: string;
  /** The name of the program that acted, if one did. */
  bot?: string;
  /** The action's final state. */
  state: "cancelled" | "completed" | "failed" | "interrupted" | "removed";
  /** The ACP stop reason that the harness reported, if any. */
  stopReason?: string;
  /** What went wrong, if anything did. */
  error?: string;
  /** What it changed in the session's folder. Absent if its harness keeps no checkpoints. */
  changes?: Changes;
  /** If a usage limit cut the turn off, the action id of the entry that takes it up again. */
  continuedBy?: string;
}

/** What a harness finds in a session's worktree or scratch folder. */
export interface FolderState {
  /** The room that the folder takes. */
  bytes: number;
  /** What would be lost with it, in words. Absent only if it is certain that nothing would. */
  work?: string;
}

export interface GoalRef {
  /** `goal-` followed by the id of the latest run. */
  id: string;
  /** A number that rises with each round of that run, and when it ends. */
  revision: number;
}

export interface HarnessCheck {
  /** The name of the harness that should try its agents. */
  harness: string;
}

export interface HarnessInfo {
  /** The harness's name. */
  name: string;
  /** Whether it is connected now. */
  online: boolean;
  /** How many turns it can run at once. */
  capacity: number;
  /** The agents that it offers. */
  agents: AgentOffer[];
  /** The workspaces that it offers. */
  workspaces: WorkspaceOffer[];
  /** What it can do besides turns, as it said when it registered. */
  can: string[];
  /** The ids of the workspaces that come from `workspace.add`, and not from its configuration. */
  addedWorkspaces?: string[];
}

/** What a harness offers, and the work that it still holds. */
export interface HarnessRegister {
  /** An id that is new for each process, from which the server tells a restart from a reconnect. */
  instanceId: string;
  /** How many turns the harness can run at once. */
  capacity: number;
  /** The agents that it can run. */
  agents: AgentOffer[];
  /** The folders that it can work in. */
  workspaces?: WorkspaceOffer[];
  /** Who besides admins may create sessions and run tasks here. `*` means everyone. */
  users?: string[];
  /** The action ids of the turns that it has taken, and whose `turn.finish` has had no reply yet. */
  turns?: string[];
  /** The ids of the jobs that it is running. */
  jobs?: string[];
  /** What it can do besides turns: any of `check`, `worktree`, `changes`, `protect`, `land`, `mcp`, `prune` and `prepare`. By default it is the first two. */
  can?: string[];
}

/** The greeting that signs a connection in. */
export interface Hello {
  /** The caller's token. It may be left out if the upgrade request carried one. */
  token?: string;
}

/** Chooses a page: the oldest in the range if `afterSeq` is given, or else the newest. */
export interface HistoryRange {
  /** The session's id. */
  agentSessionId: string;
  /** Only items whose `seq` is greater than this. */
  afterSeq?: number;
  /** Only items whose `seq` is less than this. */
  beforeSeq?: number;
  /** The largest number of items that the page may hold. */
  limit?: number;
}

/** A file that isn't taken for a task, and stays where it is. */
export interface Ignored {
  /** The file's name. */
  file: string;
  /** Why it isn't taken. */
  reason: string;
}

/** Says where a session works. */
export interface InFolder {
  /** The session's id. */
  agentSessionId: string;
  /** The id of the workspace. Without it, the session has a scratch folder. */
  workspace?: string;
  /** The folder to work in, if it is a worktree or was added with `workspace.add`. */
  workspacePath?: string;
  /** With `worktree`, the workspace's own folder, if it was added with `workspace.add`. */
  workspaceRoot?: string;
  /** Present if the session has a worktree, or had one. */
  worktree?: Worktree;
  /** The id of the session's agent. */
  agentPreset?: string;
  /** The least level of sandbox that the session accepts. */
  sandbox?: "basic" | "workspace";
}

/** The inbox, and the files that didn't become tasks. */
export interface InboxInfo {
  /** The inbox's path on the server. */
  folder: string;
  /** Whether its files may set `check` and `permissions`. */
  trusted: boolean;
  /** The newest rejected files. */
  rejections: Rejection[];
  /** Why the folder can't be read, if it can't. */
  problem?: string;
  /** The files that stay in the inbox. */
  ignored?: Ignored[];
}

/** A harness's answer to `turn.inject`. */
export interface InjectResult {
  /** False only if the agent certainly doesn't have the prompt. */
  injected: boolean;
}

/** The result of `queue.inject`. */
export interface Injected {
  /** True if the prompt joined the turn. If false, the prompt kept its place in the queue. */
  injected: boolean;
  /** The revision of the queue at the time of this reply. */
  revision: number;
  /** Why the prompt wasn't injected, in words. */
  why?: string;
}

/** A waiting prompt joined the running turn, or may have. */
export interface InjectionLogged {
  /** Says which kind of object this is. */
  kind: "injected";
  /** The entry's number in the session's log, which counts from 1 without gaps. */
  seq: number;
  /** When the entry was logged. */
  createdAt: string;
  /** The id of the action that the entry is about, if any. */
  requestId?: string;
  /** The person who did this, or for whom a bot did it. Absent if there is none. */
  actorUserId?: string;
  /** The name of the program that acted, if one did. */
  bot?: string;
  /** The action id of the turn that it joined. */
  into: string;
}

export interface JobCancel {
  /** The id of the job to kill. */
  jobId: string;
}

/** How a job ended. */
export interface JobResult {
  /** The exit code of the command that the job ran, which is 0 if it succeeded. */
  exitCode: number;
  /** The end of what that command printed. */
  output?: string;
  /** After a `worktree` job, the folder in which the agent should work. */
  folder?: string;
  /** The PATH that was searched, if the command couldn't be run. */
  searchPath?: string;
  /** Present if the job couldn't be done. */
  refused?: Refused;
  /** After a `worktree` job, what was made. */
  worktree?: Worktree;
  /** After a `check` job that passed, the second check, if one was needed. */
  secondCheck?: SecondCheck;
  /** After a `check` job that passed, why the protected paths couldn't be looked at. */
  unprotected?: string;
  /** After an `undo` job, what the undo changed. */
  changes?: Changes;
  /** All that the session has changed, if the job found that out. */
  totalChanges?: Changes;
  /** After a `commit` or `publish` job, the commit that holds the work. */
  commit?: string;
  /** After a `land` job, where the work went. Absent if there was nothing to land. */
  landed?: Landed;
  /** After a `discard` job, how to get the work back. */
  discarded?: Discarded;
  /** True if the worktree stays after a landing, because it holds something that didn't land. */
  worktreeKept?: boolean;
}

/** Commit, merge aside, check the merge, and only then move the target. */
export interface LandJob {
  /** Says which kind of object this is. */
  kind: "land";
  /** The session's id. */
  agentSessionId: string;
  /** The id of the workspace. Without it, the session has a scratch folder. */
  workspace?: string;
  /** The folder to work in, if it is a worktree or was added with `workspace.add`. */
  workspacePath?: string;
  /** With `worktree`, the workspace's own folder, if it was added with `workspace.add`. */
  workspaceRoot?: string;
  /** Present if the session has a worktree, or had one. */
  worktree?: Worktree;
  /** The id of the session's agent. */
  agentPreset?: string;
  /** The least level of sandbox that the session accepts. */
  sandbox?: "basic" | "workspace";
  /** The job's id, which is also the request's id. */
  jobId: string;
  /** If true, don't begin the job. If it was begun before, say how it came out. */
  settleOnly?: boolean;
  /** What the work is, in one line. */
  title: string;
  /** The branch to merge into. By default it is the worktree's `target`. */
  into?: string;
  /** The message of the merge commit. */
  message?: string;
  /** What the merged commit must pass. */
  check?: Check;
  /** If true, a conflict or a failing check leaves the target merged into the worktree. */
  mergeBack?: boolean;
}

export interface Landed {
  /** The merge commit, which the branch now points to. */
  commit: string;
  /** The branch that the work is now in. */
  into: string;
}

/** What has become of the work in a worktree. */
export interface Landing {
  /** It is `empty` while nothing has changed, and `open` while it waits for a decision. */
  state: "discarded" | "empty" | "landed" | "open" | "published";
  /** The commit that landed, was published, or holds the discarded work. */
  commit?: string;
  /** The branch that it landed in, or that it would land in by default. */
  into?: string;
  /** Why it didn't land by itself, if it was meant to, or why it couldn't be committed. */
  reason?: string;
}

/** A worktree whose session was deleted. */
export interface LeftWorktree {
  /** The room that the folder takes. */
  bytes: number;
  /** What would be lost with it, in words. Absent only if it is certain that nothing would. */
  work?: string;
  /** The session's id. */
  agentSessionId: string;
  /** Where it is on the harness. */
  path: string;
}

/** Sizes are in bytes. A person's limit includes the bots that act for them. */
export interface Limits {
  /** The most waiting and injected entries in one session. */
  queueEntries?: number;
  /** The largest total size of those entries. */
  queueBytes?: number;
  /** The largest prompt, as UTF-8. */
  promptBytes?: number;
  /** The largest content of a task, as UTF-8. */
  taskBytes?: number;
  /** The largest reply to a task's run, as UTF-8. */
  replyBytes?: number;
  /** The most attachments on one prompt. */
  attachments?: number;
  /** The largest uploaded file. */
  fileBytes?: number;
  /** The largest total size of one session's uploaded files. */
  sessionFileBytes?: number;
  /** The largest frame. A larger one closes the socket. */
  frameBytes?: number;
  /** The most calls in one batch. */
  batchLength?: number;
  /** The most levels of JSON nesting in a frame. */
  nesting?: number;
  /** The most JSON values in a frame. */
  valuesPerFrame?: number;
  /** The most changes in flight on one connection. Further calls wait. */
  callsInFlight?: number;
  /** The most waiting calls, such as `action.wait`, on one connection. */
  waitsInFlight?: number;
  /** The most subscriptions on one connection. */
  subscriptions?: number;
  /** The most connections and HTTP requests that are signed in at once. */
  connections?: number;
  /** The most of those that are one person's. */
  personConnections?: number;
  /** The most connections that haven't signed in yet. */
  unauthenticatedConnections?: number;
  /** The most open HTTP event streams and waits. */
  eventStreams?: number;
  /** The most of those that are one person's. */
  personEventStreams?: number;
  /** The most sessions that one person owns, besides those of their tasks' runs. */
  personSessions?: number;
  /** The most tasks that one person owns. */
  personTasks?: number;
  /** The largest total size of one person's logs, uploaded files and tasks' contents. */
  personStoredBytes?: number;
  /** The size of a turn's log at which the turn is stopped. */
  turnLogBytes?: number;
  /** How many milliseconds a new connection has to sign in. */
  helloTimeoutMs?: number;
  /** How many milliseconds a reader may make no progress before it is cut off. */
  writeTimeoutMs?: number;
  /** The most that the server holds unsent for one reader. */
  unsentBytes?: number;
  /** The most that the server holds for all connections together, unsent or half received. */
  totalUnsentBytes?: number;
  /** The most items in a page. */
  pageLength?: number;
  /** The size at which a page of the log, of messages, of tasks or of runs is cut short. */
  pageBytes?: number;
  /** The largest update from an agent. */
  updateBytes?: number;
  /** The most updates in one call. */
  updatesPerCall?: number;
  /** The most open questions in one turn. */
  openQuestions?: number;
  /** The largest question. */
  questionBytes?: number;
  /** The largest total size of the options that an agent reports. */
  configOptionsBytes?: number;
  /** The most grants on one session. */
  grants?: number;
  /** The most options that may be set on one session. */
  settings?: number;
  /** The most workspaces on one harness. */
  workspaces?: number;
  /** The most files that the `changes` of an action list. */
  listedFiles?: number;
  /** The most files that a diff lists. */
  diffFiles?: number;
  /** The size at which a diff's patch is cut short. */
  patchBytes?: number;
  /** The most undos, landings and the like that may wait in one session. */
  jobs?: number;
  /** The most places where one person is notified. */
  notifyTargets?: number;
}

export interface LogAppended {
  /** The session's id. */
  agentSessionId: string;
  /** The next log entries, in order. */
  entries: (ActionLogged | EditLogged | QueueLogged | DispatchFailureLogged | StartLogged | InjectionLogged | UpdateLogged | QuestionLogged | AnswerLogged | FinishLogged | ChangesLogged)[];
}

export interface LogPage {
  /** The log entries on this page, oldest first. */
  entries: (ActionLogged | EditLogged | QueueLogged | DispatchFailureLogged | StartLogged | InjectionLogged | UpdateLogged | QuestionLogged | AnswerLogged | FinishLogged | ChangesLogged)[];
}

/** An MCP server for a session's agent. It takes exactly one of `command` and `url`. */
export interface McpServer {
  /** The name by which the agent knows it. */
  name: string;
  /** The program to run on the harness, and its arguments. */
  command?: string[];
  /** The variables to give that program. */
  env?: Record<string, string>;
  /** Where the agent reaches the server over HTTP. */
  url?: string;
  /** The headers to send there. */
  headers?: Record<string, string>;
}

/** One side of a turn: a prompt, or the agent's reply. */
export interface Message {
  /** `user` for a prompt, and `agent` for a reply. */
  role: "agent" | "user";
  /** The prompt's final text, or all that the agent said without its thoughts. */
  text: string;
  /** The action id of the prompt. A reply has that of the prompt which started its turn. */
  requestId: string;
  /** The number of the log entry at which the message begins. */
  seq: number;
  /** The time of that log entry. */
  createdAt: string;
  /** Whether this belongs to a prompt or to a compaction. */
  kind: "compact" | "prompt";
  /** The state of the turn. */
  state: "cancelled" | "completed" | "failed" | "interrupted" | "queued" | "removed" | "running";
  /** What went wrong in the turn, if anything did. */
  error?: string;
  /** The person who did this, or for whom a bot did it. Absent if there is none. */
  actorUserId?: string;
  /** Files that the prompt refers to. */
  attachments?: Attachment[];
  /** A reply's texts, thoughts, tool calls and plan, in order. */
  parts?: (TextPart | ThoughtPart | ToolCallPart | PlanPart | ContentPart)[];
  /** True if the reply was cut short, and the log has more. */
  truncated?: boolean;
  /** For an injected prompt, the action id of the turn that it joined. */
  injectedInto?: string;
  /** For an injected prompt, how many parts of the reply came before it. */
  partsBefore?: number;
  /** For the prompt that starts a turn, the questions of that turn. */
  questions?: Asked[];
  /** What the turn changed in the session's folder. Its prompt and its reply both have it. */
  changes?: Changes;
  /** The id of the undo that has taken the turn back, until it is redone. */
  undoneBy?: string;
  /** The action id of the turn that a usage limit cut off, if this one takes that up again. */
  continues?: string;
  /** If a usage limit cut the turn off, the action id of the entry that takes it up again. */
  continuedBy?: string;
}

/** A page of the conversation. */
export interface MessagePage {
  /** The messages on this page, oldest first. */
  messages: Message[];
  /** To carry on live from the newest page, subscribe with this as `afterSeq`. */
  throughSeq: number;
}

/** A token that was just made. */
export interface NewToken {
  /** The secret itself. The server never shows it again. */
  token: string;
}

/** Params of a method that takes none. */
export type NoParams = Record<string, never>;

/** A place where the caller is to be told, and of what. */
export interface NotifyAdd {
  /** An Apprise URL, or the address of an ntfy topic or of a Slack or Discord webhook. It is a secret, and is never shown again. */
  url: string;
  /** What to tell of: an open `question`, something new that needs `attention`, work that has `finished`, and the daily `digest`. */
  events?: ("attention" | "digest" | "finished" | "question")[];
  /** How many milliseconds a question must stay open before it is told of. */
  delayMs?: number;
  /** The time of day of the `digest` event, as HH:MM. */
  digestAt?: string;
  /** The IANA time zone of `digestAt` and of times in messages. By default it is the server's. */
  timezone?: string;
}

export interface NotifyAdded {
  /** The id of the new target. */
  id: string;
}

/** Names one of the caller's targets. */
export interface NotifyChoice {
  /** The target's id. */
  id: string;
}

/** A place where a person is told. */
export interface NotifyTarget {
  /** The target's id. */
  id: string;
  /** The service's name, such as `ntfy` or `Slack`. */
  service: string;
  /** The host that its URL names, if it names one. No other part of the URL is shown. */
  host?: string;
  /** What it is told of. */
  events: ("attention" | "digest" | "finished" | "question")[];
  /** How many milliseconds a question must stay open before it is told of. */
  delayMs: number;
  /** The time of day of the `digest` event. */
  digestAt: string;
  /** The time zone of `digestAt` and of times in messages. */
  timezone: string;
  /** When it was added. */
  createdAt: string;
  /** When the service last took a message. */
  lastSentAt?: string;
  /** Why the last attempt failed, until one succeeds. */
  error?: string;
  /** When attempts began to fail. */
  failingSince?: string;
  /** True after a backup was restored. It is sent nothing until `notify.test` succeeds. */
  paused?: boolean;
}

export interface NotifyTargets {
  /** The caller's targets, oldest first. */
  targets: NotifyTarget[];
  /** Why this server can send no notifications, if it can't. */
  unavailable?: string;
}

/** How a test message went. */
export interface NotifyTested {
  /** Whether the service took it. */
  delivered: boolean;
  /** What the service said, or why it couldn't be reached. */
  answer: string;
}

/** A question in brief. The snapshot has all of it. */
export interface OpenQuestion {
  /** The question's id. */
  requestId: string;
  /** Whether it asks for permission or for information. */
  kind: "elicitation" | "permission";
  /** The question in a few words. */
  title: string;
}

/** Where the caller may start work. */
export interface Options {
  /** The harnesses that the caller may use. */
  harnesses: HarnessInfo[];
  /** The workspaces of all those harnesses. */
  workspaces: WorkspaceChoice[];
  /** The agents of all those harnesses. */
  presets: PresetChoice[];
}

/** How an action ended. */
export interface Outcome {
  /** The action's id. */
  actionId: string;
  /** The action's final state. */
  state: "cancelled" | "completed" | "failed" | "interrupted" | "removed";
  /** The ACP stop reason that the harness reported, if any. */
  stopReason?: string;
  /** What went wrong, if anything did. */
  error?: string;
  /** What the turn cost in US dollars. Absent if the agent reported no cost. */
  costUsd?: number;
  /** When the action ended. */
  finishedAt: string;
  /** What it changed in the session's folder. Absent if its harness keeps no checkpoints, and from a session's `lastOutcome`. */
  changes?: Changes;
  /** If a usage limit cut the turn off, the action id of the entry that takes it up again. */
  continuedBy?: string;
}

/** One answer that a permission request offers. */
export interface PermissionOption {
  /** The id to answer with. Ids differ between agents. */
  optionId: string;
  /** A label for people to read. */
  name: string;
  /** `allow_once`, `allow_always`, `reject_once` or `reject_always`. */
  kind: string;
}

/** The agent asks whether it may use a tool. */
export interface PermissionQuestion {
  /** Says which kind of object this is. */
  kind: "permission";
  /** The question's id. */
  requestId: string;
  /** The ACP tool call that the agent wants to make. */
  toolCall: JsonObject;
  /** The answers to choose from. */
  options: PermissionOption[];
  /** Why the request is riskier than its kind suggests. If this is set, no list of kinds and no `allow` rule allows it. */
  caution?: string;
  /** The whole shell command that the tool would run, if the harness knows it for certain. */
  command?: string;
  /** The `allow` rules that an answer with `addRules` would add. Only the server sets this. */
  suggestedRules?: string[];
}

/** Someone who owns a session or has a grant on it. */
export interface Person {
  /** Their name. */
  name: string;
  /** The access that they really have. An admin's is always `owner`. */
  level: "edit" | "owner" | "view";
  /** Their role. */
  role: "admin" | "bot" | "harness" | "user";
  /** True if their tokens have been revoked. */
  revoked?: boolean;
}

/** The agent's plan. */
export interface PlanPart {
  /** Says which kind of object this is. */
  type: "plan";
  /** The latest ACP `plan` update. */
  plan: JsonObject;
}

/** An agent, as a form would list it. */
export interface PresetChoice {
  /** What to give as `agentPreset`. */
  id: string;
  /** Whether this is its harness's default agent. */
  isDefault: boolean;
  /** A name for people to read. */
  name: string;
  /** Always `trusted`, because a harness's own configuration named the agent. */
  trust: "trusted";
}

/** The identity behind a token. */
export interface Principal {
  /** The name that the token belongs to. */
  name: string;
  /** What kind of caller this is. */
  role: "admin" | "bot" | "harness" | "user";
  /** For a bot, the person whose grants it has. */
  actsFor?: string;
}

/** Take a turn with this text. */
export interface Prompt {
  /** Says which kind of object this is. */
  type: "prompt";
  /** The session's id. */
  agentSessionId: string;
  /** The text for the agent. */
  prompt: string;
  /** Files that the prompt refers to. */
  attachments?: Attachment[];
  /** If true, the queue pauses when there is a failed turn that the caller hasn't seen. */
  holdAfterFailure?: boolean;
  /** The id to give the action. By default it is the request's id if that is a UUID, or else a new one. */
  actionId?: string;
}

/** A queued prompt that ended in the period. */
export interface PromptDigest {
  /** The action's id. */
  actionId: string;
  /** The action's final state. */
  state: "cancelled" | "completed" | "failed" | "interrupted" | "removed";
  /** The ACP stop reason that the harness reported, if any. */
  stopReason?: string;
  /** What went wrong, if anything did. */
  error?: string;
  /** What the turn cost in US dollars. Absent if the agent reported no cost. */
  costUsd?: number;
  /** When the action ended. */
  finishedAt: string;
  /** What it changed in the session's folder. Absent if its harness keeps no checkpoints, and from a session's `lastOutcome`. */
  changes?: Changes;
  /** If a usage limit cut the turn off, the action id of the entry that takes it up again. */
  continuedBy?: string;
  /** The session's id. */
  agentSessionId: string;
  /** The start of the prompt. */
  prompt: string;
  /** The end of the agent's reply. */
  lastReply: string;
}

/** The items of a plan that are to go. Each is checked again as it is removed. */
export interface PruneApply {
  /** The plan's `before`. Whatever has changed since that time stays. */
  before: string;
  /** What to remove. Nothing else is. */
  items: PruneTarget[];
}

/** Something that is old enough to be pruned. */
export interface PruneItem {
  /** A `session` goes with its checkpoints and its worktree, and a `worktree` goes alone. */
  kind: "runFolder" | "scratch" | "session" | "worktree";
  /** The id of the session that it is or belonged to, or the name of a run's folder. */
  id: string;
  /** The session's harness. */
  harness?: string;
  /** What to call it. */
  title: string;
  /** The room that it takes, apart from checkpoints, which sessions share. */
  bytes: number;
  /** When it last changed. Absent for the worktree of a deleted session, which goes at any age. */
  changedAt?: string;
  /** Why it stays, if it does. */
  reason?: string;
}

/** Remove the worktree and its branch, or refuse if they hold anything that hasn't landed. */
export interface PruneJob {
  /** Says which kind of object this is. */
  kind: "prune";
  /** The session's id. */
  agentSessionId: string;
  /** The id of the workspace. Without it, the session has a scratch folder. */
  workspace?: string;
  /** The folder to work in, if it is a worktree or was added with `workspace.add`. */
  workspacePath?: string;
  /** With `worktree`, the workspace's own folder, if it was added with `workspace.add`. */
  workspaceRoot?: string;
  /** Present if the session has a worktree, or had one. */
  worktree?: Worktree;
  /** The id of the session's agent. */
  agentPreset?: string;
  /** The least level of sandbox that the session accepts. */
  sandbox?: "basic" | "workspace";
  /** The job's id, which is also the request's id. */
  jobId: string;
  /** If true, don't begin the job. If it was begun before, say how it came out. */
  settleOnly?: boolean;
}

/** What is on the disks, and what pruning would remove. Nothing has been removed. */
export interface PrunePlan {
  /** The items last changed before this time. Give it to `prune.apply`. */
  before: string;
  /** The room that is in use. */
  disk: DiskUse[];
  /** What can go. */
  items: PruneItem[];
  /** What is as old but stays, with the reason. A long list is cut. */
  kept: PruneItem[];
  /** Why a harness's disk is left out, for each that is. */
  problems: string[];
  /** True if `items` was cut. Prune these, and ask again. */
  more?: boolean;
}

/** Says what a plan may list. */
export interface PruneQuery {
  /** Only what hasn't changed for this many milliseconds. By default it is 30 days. */
  olderThanMs?: number;
  /** By default, all but `scratch`, which is a session together with the files that an agent left in its scratch folder. With none, the plan only says what is on the disks. */
  kinds?: ("runFolder" | "scratch" | "session" | "worktree")[];
  /** Only this harness, and its sessions. */
  harness?: string;
}

/** Names something to prune. An item of a plan can be given as it is. */
export interface PruneTarget {
  /** A `session` goes with its checkpoints and its worktree, and a `worktree` goes alone. */
  kind: "runFolder" | "scratch" | "session" | "worktree";
  /** The id of the session that it is or belonged to, or the name of a run's folder. */
  id: string;
  /** The session's harness. */
  harness?: string;
}

/** Commit, and run the workspace's `publish` command in the worktree. */
export interface PublishJob {
  /** Says which kind of object this is. */
  kind: "publish";
  /** The session's id. */
  agentSessionId: string;
  /** The id of the workspace. Without it, the session has a scratch folder. */
  workspace?: string;
  /** The folder to work in, if it is a worktree or was added with `workspace.add`. */
  workspacePath?: string;
  /** With `worktree`, the workspace's own folder, if it was added with `workspace.add`. */
  workspaceRoot?: string;
  /** Present if the session has a worktree, or had one. */
  worktree?: Worktree;
  /** The id of the session's agent. */
  agentPreset?: string;
  /** The least level of sandbox that the session accepts. */
  sandbox?: "basic" | "workspace";
  /** The job's id, which is also the request's id. */
  jobId: string;
  /** If true, don't begin the job. If it was begun before, say how it came out. */
  settleOnly?: boolean;
  /** What the work is, in one line. */
  title: string;
  /** The agent's last reply. */
  report: string;
}

export interface Published {
  /** The end of what the `publish` command printed, such as a pull request's address. */
  output: string;
}

/** The agent asked something. */
export interface QuestionLogged {
  /** Says which kind of object this is. */
  kind: "question";
  /** The entry's number in the session's log, which counts from 1 without gaps. */
  seq: number;
  /** When the entry was logged. */
  createdAt: string;
  /** The id of the action that the entry is about, if any. */
  requestId?: string;
  /** The person who did this, or for whom a bot did it. Absent if there is none. */
  actorUserId?: string;
  /** The name of the program that acted, if one did. */
  bot?: string;
  /** What the agent asked. */
  question: PermissionQuestion | Elicitation;
}

/** A change to a waiting prompt. */
export interface QueueEdit {
  /** The session's id. */
  agentSessionId: string;
  /** The action's id. */
  actionId: string;
  /** The new text. */
  prompt: string;
  /** The edit is refused unless the entry has this version. An unedited entry has 0. */
  expectedVersion?: number;
  /** The new attachments. If this is left out, the entry keeps its own. */
  attachments?: Attachment[];
}

/** An action that takes a turn. */
export interface QueueEntry {
  /** The action's id. */
  actionId: string;
  /** Whether it is a prompt or a compaction. */
  kind: "compact" | "prompt";
  /** The prompt's latest text. A compaction has none. */
  prompt?: string;
  /** Files that the prompt refers to. */
  attachments?: Attachment[];
  /** The person who submitted or last edited it, or for whom a bot did. */
  actorUserId?: string;
  /** When the action was accepted. */
  createdAt: string;
  /** How often the entry has been edited. It is left out while it is 0. */
  version?: number;
  /** The action id of the turn that a usage limit cut off, if this entry takes that up again. */
  continues?: string;
}

/** Someone reordered, paused or resumed the queue. */
export interface QueueLogged {
  /** Says which kind of object this is. */
  kind: "queue";
  /** The entry's number in the session's log, which counts from 1 without gaps. */
  seq: number;
  /** When the entry was logged. */
  createdAt: string;
  /** The id of the action that the entry is about, if any. */
  requestId?: string;
  /** The person who did this, or for whom a bot did it. Absent if there is none. */
  actorUserId?: string;
  /** The name of the program that acted, if one did. */
  bot?: string;
  /** What was done to the queue. */
  change: "move" | "pause" | "resume" | "steer";
}

/** Names the entry to move, and its new place. */
export interface QueueMove {
  /** The session's id. */
  agentSessionId: string;
  /** The action's id. */
  actionId: string;
  /** The entry that it should come before. If this is left out, it goes to the end. */
  beforeActionId?: string;
}

export interface QueuePause {
  /** The session's id. */
  agentSessionId: string;
  /** When the queue should resume by itself. The time must have an offset. */
  until?: string;
}

/** Names the turn to run again. */
export interface QueueRetry {
  /** The session's id. */
  agentSessionId: string;
  /** The action's id. */
  actionId: string;
  /** If true, a pause that someone set with `queue.pause` stays. */
  keepPause?: boolean;
}

export interface QuotaList {
  /** The agents that have reported a quota, or are at a usage limit. */
  agents: AgentQuota[];
}

/** One of the periods over which a service counts an agent's use. */
export interface QuotaWindow {
  /** What the period is called, such as `5 hours` or `week`. */
  name: string;
  /** How much of its allowance is used. 100 means all of it. */
  usedPercent: number;
  /** When the count starts afresh, if that is known. */
  resetsAt?: string;
}

/** Why a job left everything as it was. */
export interface Refused {
  /** The error that its caller gets. */
  reason: "check_failed" | "conflict" | "invalid_state";
  /** The cause, in words. */
  message: string;
  /** The files that conflict, that are in the way, or that are protected and changed. */
  paths?: string[];
}

/** The server has accepted a registration. */
export interface Registered {
  /** A number that rises each time the harness registers. */
  epoch: number;
  /** Present if there are other nodes. Reconnect if a ping gets no answer in this many milliseconds. */
  patienceMs?: number;
}

/** The result of reinstating tokens. */
export interface Reinstated {
  /** The names whose tokens work again. */
  names: string[];
}

export interface Rejection {
  /** The name of the rejected file. */
  file: string;
  /** Why it was rejected. */
  reason: string;
  /** When it was rejected. */
  rejectedAt: string;
}

/** What became of one of the things that a call was to remove. */
export interface Removal {
  /** Its id, as the call gave it. */
  id: string;
  /** Whether it is gone. */
  ok: boolean;
  /** Why it stays. */
  error?: string;
}

export interface Removals {
  /** A result for each, in the order in which they were given. */
  results: Removal[];
}

export interface Reports {
  /** The text of `goal.txt`: the task's first line, the result and the time. */
  goal: string;
  /** The text of `result.json`: the facts of the run. */
  result: string;
  /** The text of `report.md`: the agent's last reply. */
  report: string;
  /** The end of what the check printed when it last ran. */
  check?: string;
}

/** Asks a harness whether a worktree could be made of a workspace. */
export interface RepositoryCheck {
  /** The id of the workspace. */
  workspace: string;
  /** Its folder, if it was added with `workspace.add`. */
  workspacePath?: string;
  /** The branch or commit to start from. By default it is the workspace's `HEAD`. */
  base?: string;
}

export interface RepositoryChecked {
  /** Why no worktree could be made. Absent if one could. */
  problem?: string;
}

/** Answer an elicitation. */
export interface RespondElicitation {
  /** Says which kind of object this is. */
  type: "respondElicitation";
  /** The session's id. */
  agentSessionId: string;
  /** The `requestId` of the question to answer. */
  requestId: string;
  /** Whether the person accepts, declines or cancels. */
  action: "accept" | "cancel" | "decline";
  /** The values that were filled in to the form. */
  content?: JsonObject;
  /** The id to give the action. By default it is the request's id if that is a UUID, or else a new one. */
  actionId?: string;
}

/** Answer a permission request. */
export interface RespondToPermission {
  /** Says which kind of object this is. */
  type: "respondToPermission";
  /** The session's id. */
  agentSessionId: string;
  /** The `requestId` of the question to answer. */
  requestId: string;
  /** The option that was chosen, or that none was. */
  answer: Selected | Cancelled;
  /** Also add the question's `suggestedRules` to the session's `permissions`. It goes with an `allow_once` option, and takes the session's owner in person. */
  addRules?: boolean;
  /** The id to give the action. By default it is the request's id if that is a UUID, or else a new one. */
  actionId?: string;
}

/** The result of `queue.retry`. */
export interface Retried {
  /** The action id of the copy. */
  actionId: string;
  /** The revision of the first snapshot that shows the copy. */
  revision: number;
  /** The action ids of the copies of the prompts that had joined the turn. */
  injected?: string[];
}

/** Why a run's work needs a person's eyes. */
export interface Review {
  /** The protected paths that it changed. With them as they were, the check fails. */
  paths: string[];
}

/** The result of a change to the queue. */
export interface Revision {
  /** The revision of the first snapshot that shows the call's effect. */
  revision: number;
}

export interface RunDigest {
  /** The run's id. */
  id: string;
  /** The id of the session in which the run works. */
  sessionId: string;
  /** 1 at first, and one more for each retry after a failed launch or turn. */
  attempt: number;
  /** When the run was due. */
  dueAt: string;
  /** When the run started. */
  startedAt: string;
  /** When the run ended, if it has. */
  endedAt?: string;
  /** How the run ended, if it has. */
  result?: "done" | "failed" | "interrupted" | "review" | "stopped";
  /** Why the run didn't end `done`. */
  error?: string;
  /** Says that the run passed `maxCostUsd` or `maxTokens`, that such a cap couldn't apply, or that a `deny` rule rejected a command. */
  warning?: string;
  /** The folder on the server that holds the run's reports. The agent doesn't work there. */
  workDir: string;
  /** How many rounds the run has had. */
  rounds: number;
  /** How often the agent was asked to find another way. */
  blockedResumes: number;
  /** What the run has cost in US dollars. Absent if that is unknown. */
  costUsd?: number;
  /** The tokens that its agent has reported for it. Absent if it has reported none. */
  tokens?: number;
  /** The git branch of the run's worktree, if it has one. */
  branch?: string;
  /** The folder in that worktree where the agent works, on the harness. */
  worktree?: string;
  /** What all its turns changed, with the first 20 files. Absent if its harness keeps no checkpoints. */
  changes?: Changes;
  /** What has become of the work in its worktree. */
  landing?: Landing;
  /** Present if it ended `review`, also once that has been accepted. */
  review?: Review;
  /** What the sandbox last blocked in a round, and the way on, if that could be told. */
  sandboxNotice?: string;
  /** Why its check wasn't protected, if it should have been. */
  unprotected?: string;
  /** True from a later change in an ended run's session until its check has run again. */
  rechecking?: boolean;
  /** Until when it waits for its agent's usage limit, if it does. */
  limitedUntil?: string;
  /** Until when its next round is held back by `maxCostUsdPerDay`, if it is. */
  cappedUntil?: string;
  /** How often it has waited for a usage limit. */
  waits?: number;
  /** How many milliseconds those waits and any for the daily cap took, once they are over. */
  waitedMs?: number;
  /** The key of the run's task. */
  key: string;
  /** The end of the agent's last reply. */
  lastReply: string;
}

/** The entry that has been sent to the harness. */
export interface RunningTurn {
  /** The action's id. */
  actionId: string;
  /** Whether it is a prompt or a compaction. */
  kind: "compact" | "prompt";
  /** The prompt's latest text. A compaction has none. */
  prompt?: string;
  /** Files that the prompt refers to. */
  attachments?: Attachment[];
  /** The person who submitted or last edited it, or for whom a bot did. */
  actorUserId?: string;
  /** When the action was accepted. */
  createdAt: string;
  /** How often the entry has been edited. It is left out while it is 0. */
  version?: number;
  /** The action id of the turn that a usage limit cut off, if this entry takes that up again. */
  continues?: string;
  /** When the server dispatched the turn. */
  startedAt: string;
  /** The questions that are waiting for an answer. */
  questions?: (PermissionQuestion | Elicitation)[];
  /** True from a stop or a steer until the turn has ended. */
  cancelling?: boolean;
  /** True if `queue.inject` can offer this turn a prompt now. */
  canInject?: boolean;
  /** The action id of a prompt that is on its way to this turn. */
  injecting?: string;
  /** The prompts that have joined this turn. */
  injected?: QueueEntry[];
  /** When the agent last sent anything, if that is over two minutes ago and it asks nothing. */
  silentSince?: string;
}

/** What one scan of the inbox did. */
export interface ScanCounts {
  /** How many files became tasks. */
  accepted: number;
  /** How many files were rejected. */
  rejected: number;
  /** How many files were still being written, and are left for later. */
  unsteady: number;
}

export interface SchedulePreview {
  /** The cron expression to try. */
  cron: string;
  /** The IANA time zone to read it in. By default it is the server's. */
  timezone?: string;
  /** The ISO 8601 time to start from. By default it is now. */
  after?: string;
  /** How many times to give. */
  count?: number;
}

export interface SearchPage {
  /** The matches on this page, newest first. */
  results: SearchResult[];
  /** Pass this as `cursor` to get the next page. Absent if there is none. */
  nextCursor?: string;
  /** True if the server is still indexing, as after an upgrade, so that more may turn up later. */
  incomplete?: boolean;
}

/** A title, a prompt, a reply or a turn's changed paths that match. */
export interface SearchResult {
  /** The session's id. */
  agentSessionId: string;
  /** The session's title, which is empty if it has none. */
  title: string;
  /** Where the match is in the session's log, or 0 for its title. */
  seq: number;
  /** The text around the match, on one line. */
  snippet: string;
}

/** How the check did with the protected paths as they were. */
export interface SecondCheck {
  /** The protected paths that had been added, changed or deleted. */
  paths: string[];
  /** The check's exit code. */
  exitCode: number;
  /** The end of what it printed. */
  output?: string;
}

export interface Secret {
  /** The secret, as Standard Webhooks libraries take it. */
  secret: string;
}

/** Chooses a signing secret. */
export interface SecretChoice {
  /** `own` is the secret for the caller's tasks. `global`, for admins, is the global webhook's. */
  scope?: "global" | "own";
}

export interface Selected {
  /** Says which kind of object this is. */
  kind: "selected";
  /** The `optionId` of the option that was chosen. */
  optionId: string;
}

export interface SessionClose {
  /** The session's id. */
  agentSessionId: string;
}

/** Tells a harness that a session's settings have changed. */
export interface SessionConfigure {
  /** The session's id. */
  agentSessionId: string;
  /** All of the session's settings, after the change. */
  settings: AgentSettings;
  /** The option that was just set. If it is absent, the model was set. */
  configId?: string;
  /** The id of the session's agent. */
  agentPreset?: string;
}

/** Describes a new session. */
export interface SessionCreate {
  /** The id of the agent. By default it is the harness's default agent. */
  agentPreset?: string;
  /** The id of the workspace. Without it, the agent works in a scratch folder. */
  workspace?: string;
  /** The harness to use. It is needed only if several offer the agent and the workspace. */
  harness?: string;
  /** A title for people to read. */
  title?: string;
  /** How to answer permission requests. By default it is the workspace's setting, or else `ask`. */
  permissions?: "allow" | "ask" | "deny" | AllowKinds;
  /** Whether the queue pauses or goes on after a turn ends badly. */
  onFailure?: "continue" | "pause";
  /** If true and a `workspace` is given, return the caller's newest such session if it is as described. */
  reuse?: boolean;
  /** The least level of sandbox that the session accepts. */
  sandbox?: "basic" | "workspace";
  /** With `worktree`, the session gets a git branch and a worktree of its own. */
  isolation?: "none" | "worktree";
  /** The branch or commit that the worktree starts from. By default it is the workspace's `HEAD`. */
  base?: string;
}

/** Names the sessions to delete. */
export interface SessionDeleteMany {
  /** Their ids. Each gets a result of its own, and a refusal is not an error. */
  agentSessionIds: string[];
}

/** A session with its grants and its agent's settings. */
export interface SessionDetail {
  /** The session's id. */
  agentSessionId: string;
  /** The title that it was given, or else its agent's, or else the start of its first prompt. */
  title?: string;
  /** The start of what the agent said in the latest turn in which it said anything. */
  lastReply?: string;
  /** The person who owns the session. */
  owner: string;
  /** The caller's access to the session. */
  level: "edit" | "owner" | "view";
  /** The name of the harness that runs its turns. */
  harness: string;
  /** The id of its agent. */
  agentPreset: string;
  /** The id of its workspace. Without one, the agent works in a scratch folder. */
  workspace?: string;
  /** The key of the task, if the session belongs to a run. */
  taskKey?: string;
  /** How the server answers the agent's permission requests. */
  permissions: "allow" | "ask" | "deny" | AllowKinds;
  /** Why the agent may change things without asking, if it may. */
  mayActUnasked?: string;
  /** The least level of sandbox that the session accepts. */
  sandbox?: "basic" | "workspace";
  /** Whether the queue pauses or goes on after a turn ends badly. */
  onFailure: "continue" | "pause";
  /** When the session was created. */
  createdAt: string;
  /** When the session last changed. */
  updatedAt: string;
  /** The revision of its queue's snapshot. */
  revision: number;
  /** How many entries are waiting. */
  queued: number;
  /** The action id of the running turn, if there is one. */
  runningActionId?: string;
  /** Why the queue isn't moving, if something holds it up. */
  waiting?: Waiting;
  /** The questions that are waiting for an answer. */
  questions?: OpenQuestion[];
  /** How the latest turn ended. */
  lastOutcome?: Outcome;
  /** With `worktree`, the session works on a git branch and in a worktree of its own. */
  isolation?: "none" | "worktree";
  /** The branch of its worktree, while it has one. */
  branch?: string;
  /** The folder in that worktree where the agent works, on the harness. */
  worktree?: string;
  /** What has become of the work in its worktree. */
  landing?: Landing;
  /** What its harness is doing in its folder, if that is something other than a turn. */
  job?: "check" | "commit" | "discard" | "land" | "prune" | "publish" | "undo" | "worktree";
  /** The id of that job. A `stop` with this as its `expectedActionId` cancels only that job. */
  jobId?: string;
  /** The level that each name was given, including the owner's. */
  grants: Record<string, "edit" | "owner" | "view">;
  /** The same names, with their roles and the access that they really have. */
  people: Person[];
  /** The model and options that have been chosen. */
  settings: AgentSettings;
  /** The ACP options that the agent last reported. The one with `category` `model` is the model. */
  configOptions: JsonObject[];
  /** The number of the newest log entry, or 0 if the log is empty. */
  lastSeq: number;
  /** What is known of its agent's quota. */
  quota?: AgentQuota;
}

export interface SessionGrant {
  /** The session's id. */
  agentSessionId: string;
  /** Who gets or loses access. */
  name: string;
  /** The access to give. `none` takes it away. */
  level: "edit" | "none" | "view";
}

/** A session, as a list shows it. */
export interface SessionInfo {
  /** The session's id. */
  agentSessionId: string;
  /** The title that it was given, or else its agent's, or else the start of its first prompt. */
  title?: string;
  /** The start of what the agent said in the latest turn in which it said anything. */
  lastReply?: string;
  /** The person who owns the session. */
  owner: string;
  /** The caller's access to the session. */
  level: "edit" | "owner" | "view";
  /** The name of the harness that runs its turns. */
  harness: string;
  /** The id of its agent. */
  agentPreset: string;
  /** The id of its workspace. Without one, the agent works in a scratch folder. */
  workspace?: string;
  /** The key of the task, if the session belongs to a run. */
  taskKey?: string;
  /** How the server answers the agent's permission requests. */
  permissions: "allow" | "ask" | "deny" | AllowKinds;
  /** Why the agent may change things without asking, if it may. */
  mayActUnasked?: string;
  /** The least level of sandbox that the session accepts. */
  sandbox?: "basic" | "workspace";
  /** Whether the queue pauses or goes on after a turn ends badly. */
  onFailure: "continue" | "pause";
  /** When the session was created. */
  createdAt: string;
  /** When the session last changed. */
  updatedAt: string;
  /** The revision of its queue's snapshot. */
  revision: number;
  /** How many entries are waiting. */
  queued: number;
  /** The action id of the running turn, if there is one. */
  runningActionId?: string;
  /** Why the queue isn't moving, if something holds it up. */
  waiting?: Waiting;
  /** The questions that are waiting for an answer. */
  questions?: OpenQuestion[];
  /** How the latest turn ended. */
  lastOutcome?: Outcome;
  /** With `worktree`, the session works on a git branch and in a worktree of its own. */
  isolation?: "none" | "worktree";
  /** The branch of its worktree, while it has one. */
  branch?: string;
  /** The folder in that worktree where the agent works, on the harness. */
  worktree?: string;
  /** What has become of the work in its worktree. */
  landing?: Landing;
  /** What its harness is doing in its folder, if that is something other than a turn. */
  job?: "check" | "commit" | "discard" | "land" | "prune" | "publish" | "undo" | "worktree";
  /** The id of that job. A `stop` with this as its `expectedActionId` cancels only that job. */
  jobId?: string;
}

/** Every filter given must match. */
export interface SessionList {
  /** Lists only the sessions on this harness. */
  harness?: string;
  /** Lists only the sessions in this workspace. */
  workspace?: string;
  /** If true, lists only the sessions of runs. If false, lists only the others. */
  ofTasks?: boolean;
  /** Lists only the sessions whose `landing` has this state. */
  landing?: "discarded" | "empty" | "landed" | "open" | "published";
  /** Lists only the sessions whose id starts with this. */
  idPrefix?: string;
  /** The `nextCursor` of the page before. Leave it out to get the first page. */
  cursor?: string;
  /** The largest number of items that the page may hold. */
  limit?: number;
}

export interface SessionPage {
  /** The sessions on this page, newest first. */
  sessions: SessionInfo[];
  /** Pass this as `cursor` to get the next page. Absent if there is none. */
  nextCursor?: string;
}

/** Params that name a session. */
export interface SessionParams {
  /** The session's id. */
  agentSessionId: string;
}

export interface SessionSearch {
  /** Any text. A match has all its words, in any case and order, or words that start with them. */
  query: string;
  /** The `nextCursor` of the page before. Leave it out to get the first page. */
  cursor?: string;
  /** The largest number of items that the page may hold. */
  limit?: number;
}

/** Tells a watcher that a session has changed. */
export interface SessionState {
  /** The session's id. */
  agentSessionId: string;
  /** The session as it is now. Absent if it was deleted, or the caller can no longer see it. */
  session?: SessionInfo;
}

/** Names the session to follow. */
export interface SessionSubscribe {
  /** The session's id. */
  agentSessionId: string;
  /** If given, the server also sends every log entry after this one. Give 0 for the whole log. */
  afterSeq?: number;
}

/** A change to a session. Absent fields stay as they are. */
export interface SessionUpdate {
  /** The session's id. */
  agentSessionId: string;
  /** The new title. An empty one clears it. */
  title?: string;
  /** How to answer permission requests from now on. */
  permissions?: "allow" | "ask" | "deny" | AllowKinds;
  /** Whether the queue pauses or goes on after a turn ends badly. */
  onFailure?: "continue" | "pause";
  /** The least level of sandbox that the session accepts from now on. */
  sandbox?: "basic" | "workspace";
  /** The MCP servers that the agent gets from its next turn on, besides the workspace's. Only an owner may set them, in person, and only the harness is ever shown them. */
  mcpServers?: McpServer[];
}

/** Set one of the agent's options, now and whenever it restarts. */
export interface SetConfigOption {
  /** Says which kind of object this is. */
  type: "setConfigOption";
  /** The session's id. */
  agentSessionId: string;
  /** The `id` of one of the agent's `configOptions`. */
  configId: string;
  /** The value to choose. */
  value: string | boolean;
  /** The id to give the action. By default it is the request's id if that is a UUID, or else a new one. */
  actionId?: string;
}

/** Choose the model, now and whenever the agent restarts. */
export interface SetModel {
  /** Says which kind of object this is. */
  type: "setModel";
  /** The session's id. */
  agentSessionId: string;
  /** One of the values of the agent's option whose `category` is `model`. */
  model: string;
  /** The id to give the action. By default it is the request's id if that is a UUID, or else a new one. */
  actionId?: string;
}

/** A code that signs a browser in once. */
export interface SignInCode {
  /** The code to pass to `signin.redeem`. */
  code: string;
  /** When the code stops working. */
  expiresAt: string;
  /** A link to the console with the code in it, if the server has a `public_url`. */
  url?: string;
}

export interface SignInRedeem {
  /** A code from `signin.create`. */
  code: string;
}

/** Due times that got no run. */
export interface Skipped {
  /** The first of these due times. */
  first: string;
  /** The last of these due times. */
  last: string;
  /** How many due times there were. */
  count: number;
  /** Whether they were missed, their deadline had passed, the run before was still going, or the precheck found nothing to do. */
  reason: "deadline" | "missed" | "overlap" | "precheck";
}

/** Something that changed, but that no checkpoint keeps, so it can't be shown or undone. */
export interface SkippedFile {
  /** Its path from the session's folder. */
  path: string;
  /** Why it isn't kept, in words. */
  reason: string;
}

/** The whole queue of a session. */
export interface Snapshot {
  /** The session's id. */
  agentSessionId: string;
  /** A number that rises with each change to the snapshot. */
  revision: number;
  /** The waiting entries, in the order in which they will run. */
  entries: QueueEntry[];
  /** The running turn, if there is one. */
  running?: RunningTurn;
  /** Why the queue isn't moving, if something holds it up. */
  waiting?: Waiting;
}

/** The turn reached the agent, or may have. */
export interface StartLogged {
  /** Says which kind of object this is. */
  kind: "started";
  /** The entry's number in the session's log, which counts from 1 without gaps. */
  seq: number;
  /** When the entry was logged. */
  createdAt: string;
  /** The id of the action that the entry is about, if any. */
  requestId?: string;
  /** The person who did this, or for whom a bot did it. Absent if there is none. */
  actorUserId?: string;
  /** The name of the program that acted, if one did. */
  bot?: string;
}

/** Cancel the running turn. */
export interface Stop {
  /** Says which kind of object this is. */
  type: "stop";
  /** The session's id. */
  agentSessionId: string;
  /** If this is given and another turn or job is running, the stop does nothing. */
  expectedActionId?: string;
  /** Whether the waiting entries are paused or go on after the stop. */
  then?: "continue" | "pause";
  /** The id to give the action. By default it is the request's id if that is a UUID, or else a new one. */
  actionId?: string;
}

export interface SubscriptionEnded {
  /** The session's id. */
  agentSessionId: string;
}

/** Names the run in `review` to accept. */
export interface TaskAccept {
  /** The task's key. */
  key: string;
  /** The run. By default it is the latest that is in `review`. */
  executionId?: string;
}

/** Names the tasks to archive, with exactly one of `key` and `keys`. */
export interface TaskArchive {
  /** The task's key. */
  key?: string;
  /** The keys of several tasks. Each gets a result of its own, and a refusal is not an error. */
  keys?: string[];
}

/** Names the task to wait for. */
export interface TaskAwait {
  /** The task's key. */
  key: string;
  /** After this many milliseconds, the reply gives the task as it is then. */
  timeoutMs?: number;
}

/** Without `schedule` or `cron`, the task runs now. */
export interface TaskCreate {
  /** The task's name, which must be unique on the server. */
  key: string;
  /** What the agent should do. */
  content: string;
  /** Among due tasks, the one with the highest priority starts first. */
  priority?: number | null;
  /** The URL to which the ending of each run is posted. */
  webhook?: string | null;
  /** The id of the workspace in which runs work. */
  workspace?: string | null;
  /** The id of the agent that was asked for. */
  agentPreset?: string | null;
  /** The most rounds that a run may take. */
  maxGoalRounds?: number | null;
  /** How often a blocked agent is asked to find another way. */
  maxBlockedResumes?: number | null;
  /** If true, a one-off task is archived when it ends `done`. */
  autoArchive?: boolean | null;
  /** How many rounds in a row without a tool call count as being blocked. */
  stallThreshold?: number | null;
  /** A run fails if its harness is away for this many times 10 seconds. */
  unknownThreshold?: number | null;
  /** How many failed launches in a row, or failed turns in a row, fail a run. */
  maxAttempts?: number | null;
  /** The ISO 8601 time at which to run. With `cron`, it is the earliest time. */
  schedule?: string | null;
  /** A cron expression that says when the task runs again and again. */
  cron?: string | null;
  /** A cron expression. A run is stopped at its first match after the run's start. */
  deadline?: string | null;
  /** The IANA time zone of `cron`, `deadline` and a `schedule` without an offset. */
  timezone?: string | null;
  /** After downtime, `once` makes up the latest missed run, and `skip` doesn't. */
  missed?: "once" | "skip" | null;
  /** A run fails if it lasts longer than this many milliseconds. */
  timeoutMs?: number | null;
  /** A question is declined if nobody answers it in this many milliseconds. */
  questionTimeoutMs?: number | null;
  /** How the server answers the agent's permission requests. */
  permissions?: "allow" | "ask" | "deny" | AllowKinds | null;
  /** A bash command that must exit with 0 for a run to be `done`. */
  check?: string | null;
  /** The most that one run may spend, in US dollars. */
  maxCostUsd?: number | null;
  /** The most tokens that one run may use, cached ones included. */
  maxTokens?: number | null;
  /** The name of the harness that runs the task. */
  harness?: string | null;
  /** If true, each run gets an empty folder, even if the config names a workspace. */
  scratch?: boolean | null;
  /** With `worktree`, each run gets a git branch and a worktree of its own. */
  isolation?: "none" | "worktree" | null;
  /** The least level of sandbox that a run accepts. */
  sandbox?: "basic" | "workspace" | null;
  /** The branch or commit that a worktree starts from. By default it is the workspace's `HEAD`. */
  base?: string | null;
  /** Globs of the paths that the check must also pass with as they were at the start. By default they cover tests, their configuration and the check's own scripts. */
  protect?: string[] | null;
  /** With `auto`, a run lands its work as its last step. That takes a worktree and a `check`. */
  land?: "auto" | "manual" | null;
  /** The keys of the tasks whose latest runs must be `done` before this one starts. */
  after?: string[] | null;
  /** A bash command that runs before the agent. Exit code 0 starts the run, and 1 skips it. */
  precheck?: string | null;
  /** Whether a run goes on when its harness restarts, or ends as `interrupted`. */
  onInterrupt?: "continue" | "stop" | null;
}

export interface TaskCreated {
  /** The new task's key. */
  key: string;
}

export interface TaskDetail {
  /** The task, with its body and one run's reports. */
  task: TaskInfo;
  /** The fields that someone has set, as `task.create` takes them, without any default. */
  fields?: JsonObject;
  /** A text that changes with each `task.update`, and with nothing else. */
  version?: string;
}

/** Names the task to get. */
export interface TaskGet {
  /** The task's key. */
  key: string;
  /** The run whose reports to include. By default it is the latest. */
  executionId?: string;
}

/** Names the task to share. */
export interface TaskGrant {
  /** The task's key. */
  key: string;
  /** Who gets or loses access. */
  name: string;
  /** The access to give. `none` takes it away. */
  level: "edit" | "none" | "view";
}

/** A task with its settings, its state and its latest runs. */
export interface TaskInfo {
  /** Among due tasks, the one with the highest priority starts first. */
  priority: number;
  /** The ISO 8601 time at which to run. With `cron`, it is the earliest time. */
  schedule?: string;
  /** A cron expression that says when the task runs again and again. */
  cron?: string;
  /** A cron expression. A run is stopped at its first match after the run's start. */
  deadline?: string;
  /** The IANA time zone of `cron`, `deadline` and a `schedule` without an offset. */
  timezone: string;
  /** After downtime, `once` makes up the latest missed run, and `skip` doesn't. */
  missed: "once" | "skip";
  /** The URL to which the ending of each run is posted. */
  webhook?: string;
  /** The name of the harness that runs the task. */
  harness: string;
  /** The id of the workspace in which runs work. */
  workspace?: string;
  /** If true, each run gets an empty folder, even if the config names a workspace. */
  scratch?: boolean;
  /** The id of the agent that was asked for. */
  agentPreset?: string;
  /** With `worktree`, each run gets a git branch and a worktree of its own. */
  isolation: "none" | "worktree";
  /** How the server answers the agent's permission requests. */
  permissions: "allow" | "ask" | "deny" | AllowKinds;
  /** The least level of sandbox that a run accepts. */
  sandbox?: "basic" | "workspace";
  /** A bash command that must exit with 0 for a run to be `done`. */
  check?: string;
  /** The branch or commit that a worktree starts from. By default it is the workspace's `HEAD`. */
  base?: string;
  /** Globs of the paths that the check must also pass with as they were at the start. By default they cover tests, their configuration and the check's own scripts. */
  protect?: string[];
  /** With `auto`, a run lands its work as its last step. That takes a worktree and a `check`. */
  land?: "auto" | "manual";
  /** The keys of the tasks whose latest runs must be `done` before this one starts. */
  after?: string[];
  /** A bash command that runs before the agent. Exit code 0 starts the run, and 1 skips it. */
  precheck?: string;
  /** Whether a run goes on when its harness restarts, or ends as `interrupted`. */
  onInterrupt?: "continue" | "stop";
  /** The most rounds that a run may take. */
  maxGoalRounds: number;
  /** How often a blocked agent is asked to find another way. */
  maxBlockedResumes: number;
  /** How many rounds in a row without a tool call count as being blocked. */
  stallThreshold: number;
  /** A run fails if its harness is away for this many times 10 seconds. */
  unknownThreshold: number;
  /** How many failed launches in a row, or failed turns in a row, fail a run. */
  maxAttempts: number;
  /** A run fails if it lasts longer than this many milliseconds. */
  timeoutMs: number;
  /** A question is declined if nobody answers it in this many milliseconds. */
  questionTimeoutMs: number;
  /** The most that one run may spend, in US dollars. */
  maxCostUsd?: number;
  /** The most tokens that one run may use, cached ones included. */
  maxTokens?: number;
  /** If true, a one-off task is archived when it ends `done`. */
  autoArchive: boolean;
  /** The task's key. */
  key: string;
  /** Whether the task is waiting or running, or else how its last run ended. */
  status: "done" | "failed" | "interrupted" | "pending" | "review" | "running" | "stopped";
  /** The first line of its content, up to 200 characters. */
  heading: string;
  /** Its whole content, where the call includes that. */
  body?: string;
  /** The person who owns the task. */
  owner: string;
  /** The caller's access to the task. Only an owner is shown its `webhook`. */
  level: "edit" | "owner" | "view";
  /** The level that each name was given with `task.grant`. */
  grants?: Record<string, "edit" | "view">;
  /** The id of the agent that the task is bound to. */
  agent: string;
  /** Whether the task is paused. */
  paused: boolean;
  /** When the next run is due, if one is planned. */
  nextRunAt?: string;
  /** Why the task hasn't started although it is due. */
  waiting?: "after" | "dailyCap" | "harnessBusy" | "harnessOffline" | "maxConcurrent" | "previousRun" | "usageLimit" | "workspaceBusy";
  /** With `waiting` `after`, the tasks that hold it up. */
  waitsFor?: Awaited[];
  /** True if a rerun was asked for and hasn't started yet. */
  rerunWaiting?: boolean;
  /** The folder on the server that holds the latest run's reports. */
  workDir?: string;
  /** The id of the latest run's session. */
  sessionId?: string;
  /** Identifies the latest run and how far it has got. */
  goalRef?: GoalRef;
  /** The latest run's `attempt`, or 0 if there has been no run. */
  attempts: number;
  /** How often the agent was asked to find another way in the latest run. */
  blockedResumes: number;
  /** The latest runs, oldest first. */
  executions: Execution[];
  /** The last 50 records of due times that got no run. */
  skipped?: Skipped[];
  /** How many due times have got no run in all. */
  skippedCount?: number;
  /** When the task was created. */
  createdAt: string;
  /** When the task last changed. */
  updatedAt: string;
  /** When the task was archived, if it is. */
  archivedAt?: string;
  /** The reports of one run, where the call includes them and that run has ended. */
  reports?: Reports;
}

export interface TaskKey {
  /** The task's key. */
  key: string;
}

/** Takes exactly one of `key` and `keys`. */
export interface TaskKeys {
  /** The task's key. */
  key?: string;
  /** The keys of several tasks. Each gets a result of its own, and a refusal is not an error. */
  keys?: string[];
}

/** Every filter given must match. */
export interface TaskList {
  /** If true, archived tasks are listed too. */
  archived?: boolean;
  /** Lists only the tasks that have this status. */
  status?: "done" | "failed" | "interrupted" | "pending" | "review" | "running" | "stopped";
  /** Lists only the tasks in this workspace. */
  workspace?: string;
  /** Lists only the tasks whose key or first line contains this text. */
  search?: string;
  /** If true, each task comes with its `body`. */
  bodies?: boolean;
  /** The `nextCursor` of the page before. Leave it out to get the first page. */
  cursor?: string;
  /** The largest number of items that the page may hold. */
  limit?: number;
  /** If true, lists only the tasks among whose last 20 runs one has the result `review`, and work that was neither landed nor discarded. */
  inReview?: boolean;
}

/** A page of tasks. */
export interface TaskPage {
  /** A number that rises whenever any task changes. */
  revision: number;
  /** The tasks on this page, newest first. */
  tasks: TaskInfo[];
  /** How many tasks match, on all pages together. */
  total: number;
  /** Pass this as `cursor` to get the next page. Absent if there is none. */
  nextCursor?: string;
}

/** Names the ended run to take up again. */
export interface TaskReply {
  /** The task's key. */
  key: string;
  /** What the agent should do about its work. */
  prompt: string;
  /** The run. By default it is the latest. */
  executionId?: string;
}

/** Names the task to run now. */
export interface TaskRerun {
  /** The task's key. */
  key: string;
  /** Must be true to run a task that is `done`. */
  force?: boolean;
  /** If true, a one-off task still runs at its set time. Otherwise this run replaces that one. */
  keepSchedule?: boolean;
}

export interface TaskRuns {
  /** The task's key. */
  key: string;
  /** The `nextCursor` of the page before. Leave it out to get the first page. */
  cursor?: string;
  /** The largest number of items that the page may hold. */
  limit?: number;
}

/** Tells a subscriber that a task has changed. */
export interface TaskState {
  /** A number that rises whenever any task changes. */
  revision: number;
  /** The task's key. */
  key: string;
  /** The task as it is now. Absent if it was deleted. */
  task?: TaskInfo;
}

/** Names the task to stop. */
export interface TaskStop {
  /** The task's key. */
  key: string;
  /** If this is given, the call does nothing unless that run is still going. */
  executionId?: string;
}

/** Absent fields stay as they are, and null clears one. */
export interface TaskUpdate {
  /** The task's key. */
  key: string;
  /** What the agent should do from now on. */
  content?: string;
  /** The change is refused unless `task.get` would still give this `version`. */
  expectedVersion?: string;
  /** Among due tasks, the one with the highest priority starts first. */
  priority?: number | null;
  /** The URL to which the ending of each run is posted. */
  webhook?: string | null;
  /** The id of the workspace in which runs work. */
  workspace?: string | null;
  /** The id of the agent that was asked for. */
  agentPreset?: string | null;
  /** The most rounds that a run may take. */
  maxGoalRounds?: number | null;
  /** How often a blocked agent is asked to find another way. */
  maxBlockedResumes?: number | null;
  /** If true, a one-off task is archived when it ends `done`. */
  autoArchive?: boolean | null;
  /** How many rounds in a row without a tool call count as being blocked. */
  stallThreshold?: number | null;
  /** A run fails if its harness is away for this many times 10 seconds. */
  unknownThreshold?: number | null;
  /** How many failed launches in a row, or failed turns in a row, fail a run. */
  maxAttempts?: number | null;
  /** The ISO 8601 time at which to run. With `cron`, it is the earliest time. */
  schedule?: string | null;
  /** A cron expression that says when the task runs again and again. */
  cron?: string | null;
  /** A cron expression. A run is stopped at its first match after the run's start. */
  deadline?: string | null;
  /** The IANA time zone of `cron`, `deadline` and a `schedule` without an offset. */
  timezone?: string | null;
  /** After downtime, `once` makes up the latest missed run, and `skip` doesn't. */
  missed?: "once" | "skip" | null;
  /** A run fails if it lasts longer than this many milliseconds. */
  timeoutMs?: number | null;
  /** A question is declined if nobody answers it in this many milliseconds. */
  questionTimeoutMs?: number | null;
  /** How the server answers the agent's permission requests. */
  permissions?: "allow" | "ask" | "deny" | AllowKinds | null;
  /** A bash command that must exit with 0 for a run to be `done`. */
  check?: string | null;
  /** The most that one run may spend, in US dollars. */
  maxCostUsd?: number | null;
  /** The most tokens that one run may use, cached ones included. */
  maxTokens?: number | null;
  /** The name of the harness that runs the task. */
  harness?: string | null;
  /** If true, each run gets an empty folder, even if the config names a workspace. */
  scratch?: boolean | null;
  /** With `worktree`, each run gets a git branch and a worktree of its own. */
  isolation?: "none" | "worktree" | null;
  /** The least level of sandbox that a run accepts. */
  sandbox?: "basic" | "workspace" | null;
  /** The branch or commit that a worktree starts from. By default it is the workspace's `HEAD`. */
  base?: string | null;
  /** Globs of the paths that the check must also pass with as they were at the start. By default they cover tests, their configuration and the check's own scripts. */
  protect?: string[] | null;
  /** With `auto`, a run lands its work as its last step. That takes a worktree and a `check`. */
  land?: "auto" | "manual" | null;
  /** The keys of the tasks whose latest runs must be `done` before this one starts. */
  after?: string[] | null;
  /** A bash command that runs before the agent. Exit code 0 starts the run, and 1 skips it. */
  precheck?: string | null;
  /** Whether a run goes on when its harness restarts, or ends as `interrupted`. */
  onInterrupt?: "continue" | "stop" | null;
}

/** One message of the agent. */
export interface TextPart {
  /** Says which kind of object this is. */
  type: "text";
  /** What the agent said. */
  text: string;
  /** The id that the agent gave this message, if any. */
  messageId?: string;
}

export interface ThoughtPart {
  /** Says which kind of object this is. */
  type: "thought";
  /** What the agent thought. */
  text: string;
  /** The id that the agent gave this thought, if any. */
  messageId?: string;
}

export interface Ticket {
  /** Pass this as `?ticket=` to open the HTTP event stream. */
  ticket: string;
  /** When the ticket stops working. */
  expiresAt: string;
}

export interface Times {
  /** The next times at which the expression fires, in order. */
  times: string[];
}

/** Asks for a token. */
export interface TokenCreate {
  /** Who the token is for. The name may be new or known. */
  name: string;
  /** The name's role. A name keeps its first role for ever. */
  role: "admin" | "bot" | "harness" | "user";
  /** For a bot, the person whose grants it gets. */
  actsFor?: string;
}

export interface TokenDiscard {
  /** The token to end. It must be one of the caller's own. */
  token: string;
}

/** A name that has or had tokens. */
export interface TokenHolder {
  /** The name. */
  name: string;
  /** The name's role. */
  role: "admin" | "bot" | "harness" | "user";
  /** For a bot, the person whose grants it has. */
  actsFor?: string;
  /** How many working tokens the name has. */
  tokens: number;
  /** How many more of its tokens a restore has suspended. */
  suspended?: number;
  /** When the name was first given a token. */
  createdAt: string;
  /** When the name was revoked, if it still is. */
  revokedAt?: string;
}

export interface TokenList {
  /** The `nextCursor` of the page before. Leave it out to get the first page. */
  cursor?: string;
  /** The largest number of items that the page may hold. */
  limit?: number;
}

export interface TokenPage {
  /** The names on this page. */
  tokens: TokenHolder[];
  /** Pass this as `cursor` to get the next page. Absent if there is none. */
  nextCursor?: string;
}

/** Takes exactly one of `name` and `all`. */
export interface TokenReinstate {
  /** The name whose suspended tokens should work again. */
  name?: string;
  /** If true, the suspended tokens of every name work again. */
  all?: boolean;
}

export interface TokenRevoke {
  /** The name whose tokens to revoke, together with those of its bots. */
  name: string;
}

/** A use of a tool. */
export interface ToolCallPart {
  /** Says which kind of object this is. */
  type: "toolCall";
  /** The ACP tool call, with its updates applied. */
  toolCall: JsonObject;
}

/** Counts everything that ended in the period, listed or not. */
export interface Totals {
  /** How many runs ended. */
  runs: number;
  /** How many of those runs are `done`. */
  runsDone: number;
  /** How many prompts ended. */
  prompts: number;
  /** How many of those prompts are `completed`. */
  promptsCompleted: number;
  /** The sum of the known costs of the period's turns, in US dollars, also in sessions that have since been deleted. Absent if none is known. */
  costUsd?: number;
  /** How many runs and prompts had a turn with no known cost. */
  unknownCosts: number;
  /** How often those runs and prompts waited for a usage limit. A turn that such a limit cut off doesn't count among `prompts`. */
  waits?: number;
  /** How many of those runs have landed. */
  runsLanded?: number;
  /** How many of those runs are in `review`, and haven't been discarded. */
  runsInReview?: number;
}

/** A question of the agent during a turn. */
export interface TurnAsk {
  /** The turn's action id. */
  actionId: string;
  /** The question. Give it a new UUID as its `requestId`, which makes asking again harmless. */
  question: PermissionQuestion | Elicitation;
}

export interface TurnCancel {
  /** The action id of the turn to cancel. */
  actionId: string;
}

/** What a turn changed that was cut off by the end of the harness's process. */
export interface TurnChanges {
  /** The turn's action id. */
  actionId: string;
  /** What changed from the turn's start until the harness came back. */
  changes: Changes;
  /** All that the session has changed so far. */
  totalChanges?: Changes;
}

/** Ends a turn. It needs a `stopReason`, an `error` or both. */
export interface TurnFinish {
  /** The turn's action id. */
  actionId: string;
  /** The ACP stop reason. Any but `end_turn` and `cancelled` fails the turn. */
  stopReason?: string;
  /** What went wrong. With an error, the turn fails whatever its stop reason. */
  error?: string;
  /** The ids of the prompts that the turn took, in case an answer to `turn.inject` was lost. */
  injected?: string[];
  /** What the turn changed in its folder, from a harness that can do `changes`. */
  changes?: Changes;
  /** All that the session has changed so far. It may be left out if this turn changed nothing. */
  totalChanges?: Changes;
  /** With the stop reason `usage_limit`, when the limit resets, if that is known. */
  resetsAt?: string;
  /** How many tokens the turn used in all, cached ones included, if that is known. */
  tokens?: number;
}

/** Asks a harness to add a prompt to a running turn. */
export interface TurnInject {
  /** The action id of the running turn. */
  into: string;
  /** The action id of the prompt to add. */
  actionId: string;
  /** The text for the agent. */
  prompt: string;
  /** Files that the prompt refers to. */
  attachments?: Attachment[];
  /** The person who did this, or for whom a bot did it. Absent if there is none. */
  actorUserId?: string;
}

/** Asks a harness to give a turn to an agent. */
export interface TurnStart {
  /** The session's id. */
  agentSessionId: string;
  /** The id of the agent to run. */
  agentPreset: string;
  /** The id of the workspace. Without it, the agent works in a scratch folder. */
  workspace?: string;
  /** The folder to work in, if it is a worktree or was added with `workspace.add`. */
  workspacePath?: string;
  /** The model and options to apply before the turn. */
  settings?: AgentSettings;
  /** The id under which the agent can resume, from the latest `agent.report`. */
  resumeId?: string;
  /** The least level of sandbox that the session accepts. */
  sandbox?: "basic" | "workspace";
  /** How many US dollars the session's run may still spend. */
  maxCostUsd?: number;
  /** Present if the folder is the session's own worktree. */
  worktree?: Worktree;
  /** The session's own MCP servers, for a harness that can do `mcp`. */
  mcpServers?: McpServer[];
  /** The turn's action id. */
  actionId: string;
  /** Counts the tries to dispatch this turn, from 1. */
  attempt: number;
  /** Whether the agent should answer a prompt or shorten its context. */
  kind: "compact" | "prompt";
  /** The text for the agent. A `compact` has none. */
  prompt?: string;
  /** Files that the prompt refers to. */
  attachments?: Attachment[];
  /** The person who did this, or for whom a bot did it. Absent if there is none. */
  actorUserId?: string;
  /** The action id of the session's last turn, if this one was dispatched as that one ended. */
  follows?: string;
}

/** The agent has the turn. */
export interface TurnTaken {
  /** If true, the server may send `turn.inject` for this turn. */
  canInject?: boolean;
}

/** Output of the agent during a turn. */
export interface TurnUpdate {
  /** The turn's action id. */
  actionId: string;
  /** The number of the first update in this call. Updates count from 1 in each turn, without gaps. */
  seq: number;
  /** ACP session updates, in the order in which the agent sent them. */
  updates: JsonObject[];
  /** How many tokens the turn has used so far, if that is known. */
  tokens?: number;
}

/** Take back what an action changed. The job's id is the action id of the undo. */
export interface UndoJob {
  /** Says which kind of object this is. */
  kind: "undo";
  /** The session's id. */
  agentSessionId: string;
  /** The id of the workspace. Without it, the session has a scratch folder. */
  workspace?: string;
  /** The folder to work in, if it is a worktree or was added with `workspace.add`. */
  workspacePath?: string;
  /** With `worktree`, the workspace's own folder, if it was added with `workspace.add`. */
  workspaceRoot?: string;
  /** Present if the session has a worktree, or had one. */
  worktree?: Worktree;
  /** The id of the session's agent. */
  agentPreset?: string;
  /** The least level of sandbox that the session accepts. */
  sandbox?: "basic" | "workspace";
  /** The job's id, which is also the request's id. */
  jobId: string;
  /** If true, don't begin the job. If it was begun before, say how it came out. */
  settleOnly?: boolean;
  /** The turn, or the earlier undo, to take back. */
  actionId: string;
}

/** What an action of the kind `undo` took back. */
export interface Undoing {
  /** The turn, or the earlier undo, that it took back. */
  actionId: string;
  /** The turn whose work this is about. */
  turnId: string;
  /** True if it brought that turn's work back. */
  redo?: boolean;
}

export interface Undone {
  /** The id of the new action of the kind `undo`. Undo that to redo. */
  actionId: string;
}

/** The agent sent an update. One from between turns has no `requestId`. */
export interface UpdateLogged {
  /** Says which kind of object this is. */
  kind: "update";
  /** The entry's number in the session's log, which counts from 1 without gaps. */
  seq: number;
  /** When the entry was logged. */
  createdAt: string;
  /** The id of the action that the entry is about, if any. */
  requestId?: string;
  /** The person who did this, or for whom a bot did it. Absent if there is none. */
  actorUserId?: string;
  /** The name of the program that acted, if one did. */
  bot?: string;
  /** The ACP session update, unchanged. */
  update: JsonObject;
}

/** What some turns have used. */
export interface Usage {
  /** The sum of their known costs, in US dollars. Absent if none is known. */
  costUsd?: number;
  /** How many of them have no known cost. Above 0, the true cost may be more than `costUsd`. */
  unknownCosts: number;
  /** The sum of the tokens that their agents reported, cached ones included. Absent if none. */
  tokens?: number;
  /** How many of them have no count of tokens. */
  unknownTokens: number;
  /** How many turns there were. */
  turns: number;
  /** How many milliseconds they took together. */
  durationMs: number;
}

/** Chooses the turns to count by when they ended. A time without an offset is the server's. */
export interface UsageGet {
  /** The ISO 8601 time at which the period starts. By default it has no start. */
  since?: string;
  /** The ISO 8601 time before which the period ends. By default it has no end. */
  until?: string;
  /** What each row stands for. */
  by?: "agent" | "day" | "person" | "task" | "workspace";
}

/** The caller's own usage, or for an admin everyone's. */
export interface UsageReport {
  /** What all the turns of the period have used. */
  total: Usage;
  /** The days that had turns, oldest first. Any other rows come with the costliest first. */
  rows: UsageRow[];
  /** The server's time zone, in which the days are counted. */
  timezone: string;
  /** True if rows other than days were cut to the first 1,000. `total` counts them all. */
  truncated?: boolean;
}

/** What the turns of one day, task, workspace, agent or person have used. */
export interface UsageRow {
  /** The sum of their known costs, in US dollars. Absent if none is known. */
  costUsd?: number;
  /** How many of them have no known cost. Above 0, the true cost may be more than `costUsd`. */
  unknownCosts: number;
  /** The sum of the tokens that their agents reported, cached ones included. Absent if none. */
  tokens?: number;
  /** How many of them have no count of tokens. */
  unknownTokens: number;
  /** How many turns there were. */
  turns: number;
  /** How many milliseconds they took together. */
  durationMs: number;
  /** The day as YYYY-MM-DD, or the name. Absent for the turns with no task, or no workspace. */
  key?: string;
}

/** Why the next entry can't start. */
export interface Waiting {
  /** The cause of the wait. */
  reason: "dispatchFailed" | "editing" | "harnessBusy" | "harnessOffline" | "interrupted" | "paused" | "stopped" | "turnFailed" | "usageLimit";
  /** The error behind the wait, if there is one. */
  error?: string;
  /** When the wait ends by itself, if that is known. */
  until?: string;
}

/** What the server tells a connection that has signed in. */
export interface Welcome {
  /** The version of the protocol that the server speaks. */
  protocolVersion: number;
  /** Who the caller is. */
  principal: Principal;
  /** The limits that the server enforces. */
  limits: Limits;
  /** The name of the harness that runs inside this server or node, if there is one. */
  builtInHarness?: string;
}

/** The work that ended because someone lost access. */
export interface WorkEnded {
  /** How many runs were stopped. */
  runs?: number;
  /** How many running turns were stopped. */
  turns?: number;
  /** How many waiting prompts were removed. */
  prompts?: number;
}

/** A folder to offer on the built-in harness. If it is on offer, absent fields stay the same. */
export interface WorkspaceAdd {
  /** The folder's absolute path. */
  path: string;
  /** The id to give the workspace. By default it comes from the folder's name. */
  id?: string;
  /** The default `permissions` of new sessions and tasks there. */
  permissions?: "allow" | "ask" | "deny" | AllowKinds;
  /** The bots that may run tasks there. The runs of one that is left out are stopped. */
  bots?: string[];
  /** The default `check` of tasks there. Null clears it. */
  check?: string | null;
  /** The default `isolation` of tasks there. Null clears it. */
  isolation?: "none" | "worktree" | null;
  /** The least level of sandbox of new sessions and tasks there. Null clears it. */
  sandbox?: "basic" | "workspace" | null;
}

/** A workspace, as a form would list it. */
export interface WorkspaceChoice {
  /** What to give as `workspace`. */
  workspaceId: string;
  /** The folder's path on its harness, or an empty text if the harness gave none. */
  path: string;
  /** A name for people to read. */
  title: string;
  /** When the workspace was first offered. */
  createdAt: string;
  /** When that offer last changed. */
  updatedAt: string;
}

/** A folder in which a harness can run agents. */
export interface WorkspaceOffer {
  /** What a session gives as its `workspace` to work here. */
  id: string;
  /** The folder's path on the harness, for people to read. */
  path?: string;
  /** The default `permissions` of new sessions and tasks here. */
  permissions?: "allow" | "ask" | "deny" | AllowKinds;
  /** True if it has a `publish` command. */
  canPublish?: boolean;
  /** The bots that may run tasks here, even if `users` doesn't admit them. */
  bots?: string[];
  /** The default `check` of tasks here. */
  check?: string;
  /** The default `isolation` of tasks here. */
  isolation?: "none" | "worktree";
  /** The least level of sandbox of sessions and tasks here. */
  sandbox?: "basic" | "workspace";
}

/** Names a workspace that `workspace.add` made. */
export interface WorkspaceRemove {
  /** The workspace's id. */
  id: string;
  /** Its harness. It is needed only if the id was added on several nodes. */
  harness?: string;
}

/** A session's worktree, as its harness described it. */
export interface Worktree {
  /** The worktree's branch. */
  branch: string;
  /** The commit that it started from. */
  base?: string;
  /** The branch that it started from, if that was a branch. */
  target?: string;
}

/** Make a worktree on a new branch, and set it up. It may be there from an earlier try. */
export interface WorktreeJob {
  /** Says which kind of object this is. */
  kind: "worktree";
  /** The session's id. */
  agentSessionId: string;
  /** The id of the workspace. Without it, the session has a scratch folder. */
  workspace?: string;
  /** The folder to work in, if it is a worktree or was added with `workspace.add`. */
  workspacePath?: string;
  /** With `worktree`, the workspace's own folder, if it was added with `workspace.add`. */
  workspaceRoot?: string;
  /** Present if the session has a worktree, or had one. */
  worktree?: Worktree;
  /** The id of the session's agent. */
  agentPreset?: string;
  /** The least level of sandbox that the session accepts. */
  sandbox?: "basic" | "workspace";
  /** The job's id, which is also the request's id. */
  jobId: string;
  /** If true, don't begin the job. If it was begun before, say how it came out. */
  settleOnly?: boolean;
  /** The name that the branch should have. */
  branch: string;
  /** The branch or commit to start from. By default it is the workspace's `HEAD`. */
  base?: string;
  /** Commits or branches of this repository to merge into it before it is set up. */
  merge?: string[];
}

export interface Methods {
  /** Authenticate, and learn the protocol version and the limits. */
  "hello": { params: Hello; result: Welcome };
  /** Get this protocol's OpenRPC document. */
  "rpc.discover": { params: NoParams; result: JsonObject };
  /** List the harnesses, agents and workspaces that the caller may use. */
  "options.get": { params: NoParams; result: Options };
  /** Have a harness start each of its agents without a prompt, and say how that went. Other calls go on meanwhile. */
  "harness.check": { params: HarnessCheck; result: Checkup };
  /** List what is known of the quotas and usage limits of the agents that the caller may use. */
  "quota.list": { params: NoParams; result: QuotaList };
  /** Offer a folder on the built-in harness. If it is a workspace already, get that workspace. */
  "workspace.add": { params: WorkspaceAdd; result: WorkspaceOffer };
  /** Stop offering a folder that `workspace.add` offered. The folder and its sessions stay. */
  "workspace.remove": { params: WorkspaceRemove; result: Empty };
  /** Measure the disks, and list what is old and holds no work. Other calls go on meanwhile. */
  "prune.plan": { params: PruneQuery; result: PrunePlan };
  /** Remove those items of a plan that are still old and hold no work. Other calls go on meanwhile. */
  "prune.apply": { params: PruneApply; result: Removals };
  /** Make a token for a name, new or known. */
  "token.create": { params: TokenCreate; result: NewToken };
  /** List the names that have or had tokens. */
  "token.list": { params: TokenList; result: TokenPage };
  /** Revoke every token of a name and of its bots, stop their work and pause their tasks. */
  "token.revoke": { params: TokenRevoke; result: WorkEnded };
  /** Make the tokens that a restore suspended work again. */
  "token.reinstate": { params: TokenReinstate; result: Reinstated };
  /** End one of the caller's own tokens, and close the sockets that signed in with it. */
  "token.discard": { params: TokenDiscard; result: Empty };
  /** Make a code that signs a browser in as the caller, once and within ten minutes. */
  "signin.create": { params: NoParams; result: SignInCode };
  /** Trade a sign-in code for a new token. */
  "signin.redeem": { params: SignInRedeem; result: NewToken };
  /** List who changed access, sessions, tasks and settings, newest first. */
  "audit.list": { params: AuditList; result: AuditPage };
  /** Make a session on the harness that offers its agent and workspace. */
  "session.create": { params: SessionCreate; result: SessionInfo };
  /** List the sessions that the caller can see, newest first. */
  "session.list": { params: SessionList; result: SessionPage };
  /** Search the titles, prompts, replies and changed paths in sessions that the caller can see. */
  "session.search": { params: SessionSearch; result: SearchPage };
  /** Get `session_state` whenever a session that the caller can see changes. */
  "session.watch": { params: NoParams; result: Empty };
  /** Get a session with its grants and its agent's settings. */
  "session.get": { params: SessionParams; result: SessionDetail };
  /** Change the title, the permissions, the sandbox, the MCP servers or what a failure does. */
  "session.update": { params: SessionUpdate; result: SessionInfo };
  /** Share a session, or stop sharing it. Edit lets someone run commands where the agent runs, and taking it away removes their waiting prompts. */
  "session.grant": { params: SessionGrant; result: WorkEnded };
  /** Cancel the running turn, and delete the session with its queue, log and scratch folder. */
  "session.delete": { params: SessionParams; result: Empty };
  /** Delete several sessions, each as `session.delete` would, with a result for each. */
  "session.deleteMany": { params: SessionDeleteMany; result: Removals };
  /** Submit an action, such as a prompt, a stop or an answer. */
  "session.control": { params: Prompt | Compact | Stop | SetModel | SetConfigOption | RespondToPermission | RespondElicitation; result: Accepted };
  /** Hint that a prompt is being written, so that the harness may start the agent meanwhile. It stores nothing. */
  "session.prepare": { params: SessionParams; result: Empty };
  /** Get the snapshot now and on every change, and with `afterSeq` the log too. */
  "session.subscribe": { params: SessionSubscribe; result: Empty };
  /** End this connection's subscription to a session, if it has one. */
  "session.unsubscribe": { params: SessionParams; result: Empty };
  /** Get a page of the log, oldest first. */
  "session.log": { params: HistoryRange; result: LogPage };
  /** Get a page of the conversation, oldest first. */
  "session.messages": { params: HistoryRange; result: MessagePage };
  /** Get the snapshot of a session's queue. */
  "queue.get": { params: SessionParams; result: Snapshot };
  /** Replace a waiting prompt's text, and perhaps its attachments. The editor becomes its author. */
  "queue.edit": { params: QueueEdit; result: Revision };
  /** Take a waiting entry out of the queue. */
  "queue.remove": { params: ActionParams; result: Revision };
  /** Move an entry to the front, lift any pause and cancel the running turn. */
  "queue.steer": { params: ActionParams; result: Revision };
  /** Hand a waiting prompt to the running turn. The reply comes once the agent has taken or declined it, and other calls go on meanwhile. */
  "queue.inject": { params: ActionParams; result: Injected };
  /** Move an entry before another, or to the end. */
  "queue.move": { params: QueueMove; result: Revision };
  /** Put a copy of a failed, cancelled or interrupted turn first, with any prompts that had joined it, and resume. */
  "queue.retry": { params: QueueRetry; result: Retried };
  /** Start no more turns until a resume, or until a time. The running turn goes on. */
  "queue.pause": { params: QueuePause; result: Revision };
  /** Lift any pause, and try again at once after a failed dispatch or a usage limit. */
  "queue.resume": { params: SessionParams; result: Revision };
  /** Keep a waiting entry from being sent for two minutes, or until this connection closes. */
  "queue.hold": { params: ActionParams; result: Revision };
  /** End any hold on an entry. */
  "queue.release": { params: ActionParams; result: Revision };
  /** Remove every waiting entry. */
  "queue.clear": { params: SessionParams; result: Revision };
  /** Store a file for as long as the session exists, and get the attachment for a prompt. */
  "attachment.upload": { params: AttachmentUpload; result: Attachment };
  /** Get a stored file. */
  "attachment.get": { params: AttachmentGet; result: FileContent };
  /** Get an action's state. */
  "action.get": { params: ActionParams; result: ActionInfo };
  /** Get an action once its state is final. Other calls go on meanwhile. */
  "action.wait": { params: ActionWait; result: ActionInfo };
  /** Say that the caller has been shown a failed turn, so that their next prompt isn't held. */
  "action.seen": { params: ActionParams; result: Empty };
  /** List a session's actions, newest first. */
  "action.list": { params: ActionList; result: ActionPage };
  /** Get the diff of one turn, or of the whole session. Other calls go on meanwhile. */
  "changes.get": { params: ChangesGet; result: Diff };
  /** Take back what one turn or undo changed, and keep all other edits. The reply comes when that is done, and other calls go on meanwhile. */
  "changes.undo": { params: ActionParams; result: Undone };
  /** Merge a worktree's work into a branch, if the merged commit passes its task's check. Other calls go on meanwhile. */
  "changes.land": { params: ChangesLand; result: Landed };
  /** Run the workspace's `publish` command in the worktree. Other calls go on meanwhile. */
  "changes.publish": { params: SessionParams; result: Published };
  /** Remove the worktree and its branch. The work stays reachable for 30 days. */
  "changes.discard": { params: SessionParams; result: Discarded };
  /** Make a task. */
  "task.create": { params: TaskCreate; result: TaskCreated };
  /** Get a task with its body, its last 100 runs, and one run's reports. */
  "task.get": { params: TaskGet; result: TaskDetail };
  /** Get a task once it is neither pending nor running. Other calls go on meanwhile. */
  "task.wait": { params: TaskAwait; result: TaskDetail };
  /** List the tasks that the caller can see, newest first, each with its last 20 runs. */
  "task.list": { params: TaskList; result: TaskPage };
  /** List a task's runs, newest first. */
  "task.runs": { params: TaskRuns; result: ExecutionPage };
  /** Get `task_state` whenever a task that the caller can see changes. */
  "task.subscribe": { params: NoParams; result: Empty };
  /** Change a task that isn't running. */
  "task.update": { params: TaskUpdate; result: Empty };
  /** Share a task and its runs, or stop sharing them. Edit lets someone run commands through a reply. */
  "task.grant": { params: TaskGrant; result: Empty };
  /** End the current run. Without one, call off a waiting rerun or a pending task, or else pause a recurring one. */
  "task.stop": { params: TaskStop; result: Empty };
  /** Run a task now. */
  "task.rerun": { params: TaskRerun; result: Empty };
  /** Take up an ended run again, in the same session and worktree. It takes edit access to the task or to that session. */
  "task.reply": { params: TaskReply; result: Empty };
  /** Make a run that ended `review` count as `done`. */
  "task.accept": { params: TaskAccept; result: Empty };
  /** Start no more runs. The current one goes on. */
  "task.pause": { params: TaskKey; result: Empty };
  /** Lift a pause. */
  "task.resume": { params: TaskKey; result: Empty };
  /** Hide tasks that aren't running, and never run them. */
  "task.archive": { params: TaskArchive; result: Archived };
  /** Bring archived tasks back. */
  "task.restore": { params: TaskKeys; result: Archived };
  /** Delete tasks that aren't running. Their runs' sessions, folders and worktrees stay. */
  "task.delete": { params: TaskKeys; result: Archived };
  /** Get the next times of a cron expression, as the scheduler would. */
  "schedule.preview": { params: SchedulePreview; result: Times };
  /** Get the settings and defaults for tasks. */
  "config.get": { params: NoParams; result: Config };
  /** Change the settings and defaults for tasks. */
  "config.set": { params: ConfigSet; result: Config };
  /** Get how each run and prompt ended, and what needs a person. */
  "digest.get": { params: DigestGet; result: Digest };
  /** Take an item off the list of what needs a person, for everyone, until it happens again. */
  "digest.dismiss": { params: DigestDismiss; result: Empty };
  /** Get the cost, tokens and time of the caller's turns, or for an admin of everyone's. */
  "usage.get": { params: UsageGet; result: UsageReport };
  /** Get a ticket that opens the HTTP event stream, and nothing else, for a minute. */
  "events.ticket": { params: NoParams; result: Ticket };
  /** Take in the inbox's files now, and answer when that is done. */
  "inbox.scan": { params: NoParams; result: ScanCounts };
  /** Get the inbox's folder, and the newest rejected files with their reasons. */
  "inbox.get": { params: NoParams; result: InboxInfo };
  /** Get the secret that signs webhooks. */
  "webhook.secret": { params: SecretChoice; result: Secret };
  /** Replace the signing secret. For a day, webhooks are signed with the old one too. */
  "webhook.rotate": { params: SecretChoice; result: Secret };
  /** List the caller's webhook deliveries, newest first. */
  "webhook.deliveries": { params: DeliveryList; result: DeliveryPage };
  /** Add a place where the caller is told what needs them. */
  "notify.add": { params: NotifyAdd; result: NotifyAdded };
  /** List the places where the caller is told, without their URLs. */
  "notify.list": { params: NoParams; result: NotifyTargets };
  /** Remove one of those places, and whatever waits to be sent there. */
  "notify.remove": { params: NotifyChoice; result: Empty };
  /** Send a test message, and answer with what the service said. Other calls go on meanwhile. */
  "notify.test": { params: NotifyChoice; result: NotifyTested };
}

export interface Notifications {
  agent_session_queue: Snapshot;
  agent_session_log: LogAppended;
  subscription_ended: SubscriptionEnded;
  session_state: SessionState;
  task_state: TaskState;
}

/** Sending one of these again would do it again, so the client never does. */
export const unrepeatable: readonly (keyof Methods)[] = ["token.create", "signin.create", "signin.redeem", "notify.test"];
