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
  | "task_exists";

/** `status` is `queued` while the action waits, and `sent` in every other state. */
export interface Accepted {
  actionId: string;
  status: "queued" | "sent";
  state: "cancelled" | "completed" | "failed" | "interrupted" | "queued" | "removed" | "running";
  revision: number;
}

/** An action in any state. Lists leave out `prompt` and `attachments`. */
export interface ActionInfo {
  actionId: string;
  kind: "compact" | "prompt" | "respondElicitation" | "respondToPermission" | "setConfigOption" | "setModel" | "stop";
  state: "cancelled" | "completed" | "failed" | "interrupted" | "queued" | "removed" | "running";
  prompt?: string;
  attachments?: Attachment[];
  actorUserId?: string;
  createdAt: string;
  finishedAt?: string;
  stopReason?: string;
  error?: string;
  costUsd?: number;
}

export interface ActionList {
  agentSessionId: string;
  idPrefix?: string;
  cursor?: string;
  limit?: number;
}

/** An action was accepted. */
export interface ActionLogged {
  kind: "action";
  seq: number;
  createdAt: string;
  requestId?: string;
  actorUserId?: string;
  bot?: string;
  type: "compact" | "prompt" | "respondElicitation" | "respondToPermission" | "setConfigOption" | "setModel" | "stop";
  prompt?: string;
  attachments?: Attachment[];
  retryOf?: string;
  model?: string;
  configId?: string;
  value?: string | boolean;
}

export interface ActionPage {
  actions: ActionInfo[];
  nextCursor?: string;
}

/** Params that name one action of a session. */
export interface ActionParams {
  agentSessionId: string;
  actionId: string;
}

/** When `timeoutMs` passes, the result is the action as it stands. */
export interface ActionWait {
  agentSessionId: string;
  actionId: string;
  timeoutMs?: number;
}

/** `loggedIn` is absent if the agent opens a session but doesn't say. */
export interface AgentCheckup {
  id: string;
  program: string | null;
  status: "broken" | "loggedOut" | "ready";
  loggedIn?: boolean;
  version?: string;
  problem?: string;
  mayActUnasked?: string;
  sandbox?: "basic" | "off";
}

/** A harness's default is its first agent that isn't `onlyWhenNamed`.

With `asks`, it asks before it changes anything. `sandbox` is its level, if the harness honours
a session's. `reportsCost` is absent if the harness doesn't know. */
export interface AgentOffer {
  id: string;
  name?: string;
  onlyWhenNamed?: boolean;
  asks?: boolean;
  sandbox?: "basic" | "off";
  reportsCost?: boolean;
}

/** Absent fields stay as they are. An empty `resumeId` forgets the agent's context.

`mayActUnasked` says why the agent may change things without asking, and is empty if it can't. */
export interface AgentReport {
  agentSessionId: string;
  resumeId?: string;
  configOptions?: JsonObject[];
  rejected?: AgentSettings;
  mayActUnasked?: string;
}

/** What `setModel` and `setConfigOption` have chosen. */
export interface AgentSettings {
  model?: string;
  options?: Record<string, string | boolean>;
}

/** ACP updates that arrived between turns. */
export interface AgentUpdate {
  agentSessionId: string;
  updates: JsonObject[];
}

/** Allow these kinds of tool call, and ask about the rest. */
export interface AllowKinds {
  allow: ("delete" | "edit" | "execute" | "fetch" | "move" | "other" | "read" | "search" | "switch_mode" | "think")[];
}

/** A question closed. Without an actor, the policy or the end of the turn closed it. */
export interface AnswerLogged {
  kind: "answer";
  seq: number;
  createdAt: string;
  requestId?: string;
  actorUserId?: string;
  bot?: string;
  questionId: string;
  answer: Selected | Cancelled | Elicited;
}

export interface Answered {
  answer: Selected | Cancelled | Elicited;
}

export interface ArchiveResult {
  key: string;
  ok: boolean;
  error?: string;
}

export interface Archived {
  results?: ArchiveResult[];
}

/** A question of a turn, put after `partsBefore` parts of its reply.

Without `actorUserId`, the policy or the end of the turn gave the answer. */
export interface Asked {
  question: PermissionQuestion | Elicitation;
  answer?: Selected | Cancelled | Elicited;
  actorUserId?: string;
  partsBefore: number;
}

/** A file that a prompt refers to. It reaches the agent as a `resource_link` block. */
export interface Attachment {
  uri: string;
  name: string;
  mimeType?: string;
  size?: number;
}

export interface AttachmentGet {
  agentSessionId: string;
  uri: string;
}

/** `data` is base64. */
export interface AttachmentUpload {
  agentSessionId: string;
  name: string;
  data: string;
  mimeType?: string;
}

/** Something that stays until a person mends it. One that has an `id` can also be dismissed.

`at` is when it happened, if that is known. */
export interface Attention {
  kind: "inbox" | "question" | "queue" | "run" | "task" | "webhook";
  text: string;
  agentSessionId?: string;
  key?: string;
  id?: string;
  at?: string;
}

/** `subject` is a session's id, a task's key or a name. In `params`, `…` hides a value. */
export interface AuditEntry {
  id: string;
  createdAt: string;
  name: string;
  method: string;
  subject?: string;
  params: JsonObject;
}

/** Every filter given must match. */
export interface AuditList {
  name?: string;
  method?: string;
  subject?: string;
  cursor?: string;
  limit?: number;
}

export interface AuditPage {
  entries: AuditEntry[];
  nextCursor?: string;
}

/** No choice was made. A question whose turn ends is closed with this answer. */
export interface Cancelled {
  kind: "cancelled";
}

/** `confinedBy` names the means of the sandbox, and `caveats` what is different inside it. */
export interface Checkup {
  agents: AgentCheckup[];
  missingFolders?: Record<string, string>;
  confinedBy?: string;
  caveats?: string[];
}

/** Take a turn in which the agent shortens its context. */
export interface Compact {
  type: "compact";
  agentSessionId: string;
  actionId?: string;
}

/** Only admins are shown `webhook`. */
export interface Config {
  maxConcurrent: number;
  priority: number;
  maxGoalRounds: number;
  maxBlockedResumes: number;
  autoArchive: boolean;
  stallThreshold: number;
  unknownThreshold: number;
  maxAttempts: number;
  agentPreset?: string;
  workspace?: string;
  webhook?: string;
  queueDir?: string;
  defaultDeadline?: string;
}

/** Absent fields stay as they are, and null restores a default.

A new `queueDir` that holds task files is refused, unless `takeExistingFiles` is true. */
export interface ConfigSet {
  priority?: number | null;
  webhook?: string | null;
  workspace?: string | null;
  agentPreset?: string | null;
  maxGoalRounds?: number | null;
  maxBlockedResumes?: number | null;
  autoArchive?: boolean | null;
  stallThreshold?: number | null;
  unknownThreshold?: number | null;
  maxAttempts?: number | null;
  maxConcurrent?: number | null;
  queueDir?: string | null;
  defaultDeadline?: string | null;
  takeExistingFiles?: boolean;
}

/** An ACP content block other than text. */
export interface ContentPart {
  type: "content";
  content: JsonObject;
}

/** `id` is the `webhook-id` header of every attempt. */
export interface Delivery {
  id: string;
  type: string;
  text: string;
  url: string;
  state: "delivered" | "failed" | "pending";
  attempts: number;
  createdAt: string;
  nextAttemptAt?: string;
  error?: string;
}

export interface DeliveryList {
  state?: "delivered" | "failed" | "pending";
  cursor?: string;
  limit?: number;
}

export interface DeliveryPage {
  deliveries: Delivery[];
  nextCursor?: string;
}

/** Oldest first. With `truncated`, only the newest 200 of some kind of item are listed. */
export interface Digest {
  since: string;
  totals: Totals;
  runs: RunDigest[];
  prompts: PromptDigest[];
  attention: Attention[];
  truncated?: boolean;
}

/** `id` is that of an item under `attention`. */
export interface DigestDismiss {
  id: string;
}

/** By default, the last 24 hours. */
export interface DigestGet {
  since?: string;
}

/** A turn didn't reach the agent. A repeat of the same error is not logged. */
export interface DispatchFailureLogged {
  kind: "dispatchFailed";
  seq: number;
  createdAt: string;
  requestId?: string;
  actorUserId?: string;
  bot?: string;
  error: string;
}

/** A waiting prompt's text was replaced. `attachments` is there if those were too. */
export interface EditLogged {
  kind: "edit";
  seq: number;
  createdAt: string;
  requestId?: string;
  actorUserId?: string;
  bot?: string;
  prompt: string;
  version: number;
  attachments?: Attachment[];
}

/** A form to fill in, or an address to visit. */
export interface Elicitation {
  kind: "elicitation";
  requestId: string;
  message: string;
  requestedSchema?: JsonObject;
  url?: string;
}

export interface Elicited {
  kind: "elicited";
  action: "accept" | "cancel" | "decline";
  content?: JsonObject;
}

/** A result with nothing to say. */
export type Empty = Record<string, never>;

/** One run. `attempt` counts its launch and its retries. An absent `costUsd` is unknown.

`warning` says that it cost more than `maxCostUsd`, or that the cap couldn't apply. */
export interface Execution {
  id: string;
  sessionId: string;
  attempt: number;
  dueAt: string;
  startedAt: string;
  endedAt?: string;
  result?: "done" | "failed" | "interrupted" | "stopped";
  error?: string;
  warning?: string;
  workDir: string;
  rounds: number;
  blockedResumes: number;
  costUsd?: number;
  branch?: string;
  worktree?: string;
}

export interface ExecutionPage {
  executions: Execution[];
  nextCursor?: string;
}

/** `data` is base64. */
export interface FileContent {
  data: string;
}

/** An action reached its final state. */
export interface FinishLogged {
  kind: "finished";
  seq: number;
  createdAt: string;
  requestId?: string;
  actorUserId?: string;
  bot?: string;
  state: "cancelled" | "completed" | "failed" | "interrupted" | "removed";
  stopReason?: string;
  error?: string;
}

export interface GoalRef {
  id: string;
  revision: number;
}

export interface HarnessCheck {
  harness: string;
}

export interface HarnessInfo {
  name: string;
  online: boolean;
  capacity: number;
  agents: AgentOffer[];
  workspaces: WorkspaceOffer[];
}

/** `instanceId` is new for each process. `turns` are those whose finish is unacknowledged. */
export interface HarnessRegister {
  instanceId: string;
  capacity: number;
  agents: AgentOffer[];
  workspaces?: WorkspaceOffer[];
  users?: string[];
  turns?: string[];
  jobs?: string[];
}

/** The token may be left out if the upgrade carried one. */
export interface Hello {
  token?: string;
}

/** With `afterSeq` the oldest page in the range, and otherwise the newest. */
export interface HistoryRange {
  agentSessionId: string;
  afterSeq?: number;
  beforeSeq?: number;
  limit?: number;
}

/** A file that isn't taken for a task, and stays where it is. */
export interface Ignored {
  file: string;
  reason: string;
}

/** `problem` says why the folder can't be read, if it can't. */
export interface InboxInfo {
  folder: string;
  trusted: boolean;
  rejections: Rejection[];
  problem?: string;
  ignored?: Ignored[];
}

/** False means that the agent certainly doesn't have it. */
export interface InjectResult {
  injected: boolean;
}

/** If `injected` is false, the prompt kept its place in the queue, and `why` says why. */
export interface Injected {
  injected: boolean;
  revision: number;
  why?: string;
}

/** A waiting prompt joined the running turn `into`, or may have. */
export interface InjectionLogged {
  kind: "injected";
  seq: number;
  createdAt: string;
  requestId?: string;
  actorUserId?: string;
  bot?: string;
  into: string;
}

export interface JobCancel {
  jobId: string;
}

/** `output` is the end of what it printed. `folder` is where a new worktree's agent works.

`searchPath` is the PATH, for a command that couldn't be run. */
export interface JobResult {
  exitCode: number;
  output?: string;
  folder?: string;
  searchPath?: string;
}

/** A `worktree` job makes `branch` and sets it up. A `check` job runs `command` in bash. */
export interface JobStart {
  jobId: string;
  kind: "check" | "worktree";
  agentSessionId: string;
  workspace?: string;
  workspacePath?: string;
  branch?: string;
  command?: string;
  agentPreset?: string;
  sandbox?: "basic";
}

/** Sizes are in bytes. */
export interface Limits {
  queueEntries?: number;
  queueBytes?: number;
  promptBytes?: number;
  taskBytes?: number;
  attachments?: number;
  fileBytes?: number;
  sessionFileBytes?: number;
  frameBytes?: number;
  batchLength?: number;
  nesting?: number;
  valuesPerFrame?: number;
  callsInFlight?: number;
  waitsInFlight?: number;
  subscriptions?: number;
  connections?: number;
  unauthenticatedConnections?: number;
  eventStreams?: number;
  helloTimeoutMs?: number;
  writeTimeoutMs?: number;
  unsentBytes?: number;
  totalUnsentBytes?: number;
  pageLength?: number;
  pageBytes?: number;
  updateBytes?: number;
  updatesPerCall?: number;
  openQuestions?: number;
  questionBytes?: number;
  configOptionsBytes?: number;
  grants?: number;
  settings?: number;
  workspaces?: number;
}

export interface LogAppended {
  agentSessionId: string;
  entries: (ActionLogged | EditLogged | QueueLogged | DispatchFailureLogged | StartLogged | InjectionLogged | UpdateLogged | QuestionLogged | AnswerLogged | FinishLogged)[];
}

export interface LogPage {
  entries: (ActionLogged | EditLogged | QueueLogged | DispatchFailureLogged | StartLogged | InjectionLogged | UpdateLogged | QuestionLogged | AnswerLogged | FinishLogged)[];
}

/** One side of a turn. `state` is the turn's, and `truncated` means the log has more.

A prompt with `injectedInto` joined that turn, after `partsBefore` parts of its reply.
The prompt that starts a turn has that turn's `questions`. */
export interface Message {
  role: "agent" | "user";
  text: string;
  requestId: string;
  seq: number;
  createdAt: string;
  kind: "compact" | "prompt";
  state: "cancelled" | "completed" | "failed" | "interrupted" | "queued" | "removed" | "running";
  error?: string;
  actorUserId?: string;
  attachments?: Attachment[];
  parts?: (TextPart | ThoughtPart | ToolCallPart | PlanPart | ContentPart)[];
  truncated?: boolean;
  injectedInto?: string;
  partsBefore?: number;
  questions?: Asked[];
}

/** Subscribe after `throughSeq` to carry on from the newest page. */
export interface MessagePage {
  messages: Message[];
  throughSeq: number;
}

/** The only time that the token is shown. */
export interface NewToken {
  token: string;
}

/** Params of a method that takes none. */
export type NoParams = Record<string, never>;

/** A question in brief. The snapshot has all of it. */
export interface OpenQuestion {
  requestId: string;
  kind: "elicitation" | "permission";
  title: string;
}

/** The harnesses on which the caller may start work, and all that they offer in flat lists. */
export interface Options {
  harnesses: HarnessInfo[];
  workspaces: WorkspaceChoice[];
  presets: PresetChoice[];
}

/** How an action ended. Without `costUsd`, the agent reported no cost. */
export interface Outcome {
  actionId: string;
  state: "cancelled" | "completed" | "failed" | "interrupted" | "removed";
  stopReason?: string;
  error?: string;
  costUsd?: number;
  finishedAt: string;
}

/** Ids differ between agents. `kind` is `allow_once`, `reject_once` or their `_always`. */
export interface PermissionOption {
  optionId: string;
  name: string;
  kind: string;
}

/** `caution` says why it is more than its kind suggests. No list of kinds allows such a one. */
export interface PermissionQuestion {
  kind: "permission";
  requestId: string;
  toolCall: JsonObject;
  options: PermissionOption[];
  caution?: string;
}

/** Someone named on a session, with the level that they really have. An admin's is `owner`. */
export interface Person {
  name: string;
  level: "edit" | "owner" | "view";
  role: "admin" | "bot" | "harness" | "user";
  revoked?: boolean;
}

/** The latest ACP `plan` update. */
export interface PlanPart {
  type: "plan";
  plan: JsonObject;
}

/** Every agent is `trusted`: a harness's own configuration named it. */
export interface PresetChoice {
  id: string;
  isDefault: boolean;
  name: string;
  trust: "trusted";
}

/** The identity behind a token. */
export interface Principal {
  name: string;
  role: "admin" | "bot" | "harness" | "user";
  actsFor?: string;
}

/** Take a turn with this text.

With `holdAfterFailure`, the queue pauses if a turn has failed that the caller hasn't seen. */
export interface Prompt {
  type: "prompt";
  agentSessionId: string;
  prompt: string;
  attachments?: Attachment[];
  holdAfterFailure?: boolean;
  actionId?: string;
}

/** `prompt` is the start of the prompt, and `lastReply` the end of the reply. */
export interface PromptDigest {
  actionId: string;
  state: "cancelled" | "completed" | "failed" | "interrupted" | "removed";
  stopReason?: string;
  error?: string;
  costUsd?: number;
  finishedAt: string;
  agentSessionId: string;
  prompt: string;
  lastReply: string;
}

/** The agent asked something. */
export interface QuestionLogged {
  kind: "question";
  seq: number;
  createdAt: string;
  requestId?: string;
  actorUserId?: string;
  bot?: string;
  question: PermissionQuestion | Elicitation;
}

/** Without `attachments`, the entry keeps its own. */
export interface QueueEdit {
  agentSessionId: string;
  actionId: string;
  prompt: string;
  expectedVersion?: number;
  attachments?: Attachment[];
}

/** An action that takes a turn. `version` counts its edits. */
export interface QueueEntry {
  actionId: string;
  kind: "compact" | "prompt";
  prompt?: string;
  attachments?: Attachment[];
  actorUserId?: string;
  createdAt: string;
  version?: number;
}

/** Someone reordered, paused or resumed the queue. */
export interface QueueLogged {
  kind: "queue";
  seq: number;
  createdAt: string;
  requestId?: string;
  actorUserId?: string;
  bot?: string;
  change: "move" | "pause" | "resume" | "steer";
}

/** Without `beforeActionId` the entry goes to the end. */
export interface QueueMove {
  agentSessionId: string;
  actionId: string;
  beforeActionId?: string;
}

export interface QueuePause {
  agentSessionId: string;
  until?: string;
}

/** With `keepPause`, a pause that someone set with `queue.pause` stays. */
export interface QueueRetry {
  agentSessionId: string;
  actionId: string;
  keepPause?: boolean;
}

/** With `patienceMs` there are other nodes. Reconnect if a ping gets no answer in it. */
export interface Registered {
  epoch: number;
  patienceMs?: number;
}

/** The names whose tokens work again. */
export interface Reinstated {
  names: string[];
}

export interface Rejection {
  file: string;
  reason: string;
  rejectedAt: string;
}

export interface Reports {
  goal: string;
  result: string;
  report: string;
}

/** Answer an elicitation. */
export interface RespondElicitation {
  type: "respondElicitation";
  agentSessionId: string;
  requestId: string;
  action: "accept" | "cancel" | "decline";
  content?: JsonObject;
  actionId?: string;
}

/** Answer a permission request. */
export interface RespondToPermission {
  type: "respondToPermission";
  agentSessionId: string;
  requestId: string;
  answer: Selected | Cancelled;
  actionId?: string;
}

/** `actionId` is the copy's. `injected` are the copies of prompts that had joined the turn. */
export interface Retried {
  actionId: string;
  revision: number;
  injected?: string[];
}

/** The revision of the first snapshot that shows the call's effect. */
export interface Revision {
  revision: number;
}

export interface RunDigest {
  id: string;
  sessionId: string;
  attempt: number;
  dueAt: string;
  startedAt: string;
  endedAt?: string;
  result?: "done" | "failed" | "interrupted" | "stopped";
  error?: string;
  warning?: string;
  workDir: string;
  rounds: number;
  blockedResumes: number;
  costUsd?: number;
  branch?: string;
  worktree?: string;
  key: string;
  lastReply: string;
}

/** `cancelling` is true from a stop or steer until the turn settles.

`injected` are the prompts that have joined it, and `injecting` is the id of one on its way. */
export interface RunningTurn {
  actionId: string;
  kind: "compact" | "prompt";
  prompt?: string;
  attachments?: Attachment[];
  actorUserId?: string;
  createdAt: string;
  version?: number;
  startedAt: string;
  questions?: (PermissionQuestion | Elicitation)[];
  cancelling?: boolean;
  canInject?: boolean;
  injecting?: string;
  injected?: QueueEntry[];
}

/** `unsteady` files were still being written, and are left for later. */
export interface ScanCounts {
  accepted: number;
  rejected: number;
  unsteady: number;
}

export interface SchedulePreview {
  cron: string;
  timezone?: string;
  after?: string;
  count?: number;
}

export interface Secret {
  secret: string;
}

/** The caller's own secret signs their tasks' webhooks. The global one is for admins. */
export interface SecretChoice {
  scope?: "global" | "own";
}

export interface Selected {
  kind: "selected";
  optionId: string;
}

export interface SessionClose {
  agentSessionId: string;
}

/** `configId` is the option that was just set. Without it, the model was. */
export interface SessionConfigure {
  agentSessionId: string;
  settings: AgentSettings;
  configId?: string;
  agentPreset?: string;
}

/** With `reuse`, the caller's newest session serves if it is as described. */
export interface SessionCreate {
  agentPreset?: string;
  workspace?: string;
  harness?: string;
  title?: string;
  permissions?: "allow" | "ask" | "deny" | AllowKinds;
  onFailure?: "continue" | "pause";
  reuse?: boolean;
  sandbox?: "basic";
}

/** `configOptions` are the ACP options that the agent last reported. */
export interface SessionDetail {
  agentSessionId: string;
  title?: string;
  owner: string;
  level: "edit" | "owner" | "view";
  harness: string;
  agentPreset: string;
  workspace?: string;
  taskKey?: string;
  permissions: "allow" | "ask" | "deny" | AllowKinds;
  mayActUnasked?: string;
  sandbox?: "basic";
  onFailure: "continue" | "pause";
  createdAt: string;
  updatedAt: string;
  revision: number;
  queued: number;
  runningActionId?: string;
  waiting?: Waiting;
  questions?: OpenQuestion[];
  lastOutcome?: Outcome;
  grants: Record<string, "edit" | "owner" | "view">;
  people: Person[];
  settings: AgentSettings;
  configOptions: JsonObject[];
  lastSeq: number;
}

export interface SessionGrant {
  agentSessionId: string;
  name: string;
  level: "edit" | "none" | "view";
}

/** `level` is the caller's, and `queued` counts the waiting entries.

`mayActUnasked` says why `permissions` may not hold the agent back, if it may not. */
export interface SessionInfo {
  agentSessionId: string;
  title?: string;
  owner: string;
  level: "edit" | "owner" | "view";
  harness: string;
  agentPreset: string;
  workspace?: string;
  taskKey?: string;
  permissions: "allow" | "ask" | "deny" | AllowKinds;
  mayActUnasked?: string;
  sandbox?: "basic";
  onFailure: "continue" | "pause";
  createdAt: string;
  updatedAt: string;
  revision: number;
  queued: number;
  runningActionId?: string;
  waiting?: Waiting;
  questions?: OpenQuestion[];
  lastOutcome?: Outcome;
}

/** Every filter given must match. `ofTasks` chooses the sessions of runs, or the rest. */
export interface SessionList {
  harness?: string;
  workspace?: string;
  ofTasks?: boolean;
  idPrefix?: string;
  cursor?: string;
  limit?: number;
}

export interface SessionPage {
  sessions: SessionInfo[];
  nextCursor?: string;
}

/** Params that name a session. */
export interface SessionParams {
  agentSessionId: string;
}

/** Without `session`, the session is gone, or the caller can no longer see it. */
export interface SessionState {
  agentSessionId: string;
  session?: SessionInfo;
}

/** With `afterSeq`, the log from there on is sent too. */
export interface SessionSubscribe {
  agentSessionId: string;
  afterSeq?: number;
}

/** Absent fields stay as they are. An empty title clears it. */
export interface SessionUpdate {
  agentSessionId: string;
  title?: string;
  permissions?: "allow" | "ask" | "deny" | AllowKinds;
  onFailure?: "continue" | "pause";
  sandbox?: "basic";
}

/** Set one of the agent's options, now and whenever it restarts. */
export interface SetConfigOption {
  type: "setConfigOption";
  agentSessionId: string;
  configId: string;
  value: string | boolean;
  actionId?: string;
}

/** Choose the model, now and whenever the agent restarts. */
export interface SetModel {
  type: "setModel";
  agentSessionId: string;
  model: string;
  actionId?: string;
}

/** `url` is the console's link with the code in it, if the server has a `public_url`. */
export interface SignInCode {
  code: string;
  expiresAt: string;
  url?: string;
}

export interface SignInRedeem {
  code: string;
}

/** `count` due times, from `first` to `last`, that got no run. */
export interface Skipped {
  first: string;
  last: string;
  count: number;
  reason: "deadline" | "missed" | "overlap";
}

/** The whole queue, with `entries` in dispatch order. */
export interface Snapshot {
  agentSessionId: string;
  revision: number;
  entries: QueueEntry[];
  running?: RunningTurn;
  waiting?: Waiting;
}

/** The turn reached the agent, or may have. */
export interface StartLogged {
  kind: "started";
  seq: number;
  createdAt: string;
  requestId?: string;
  actorUserId?: string;
  bot?: string;
}

/** Cancel the running turn, unless it is another than expected. */
export interface Stop {
  type: "stop";
  agentSessionId: string;
  expectedActionId?: string;
  then?: "continue" | "pause";
  actionId?: string;
}

export interface SubscriptionEnded {
  agentSessionId: string;
}

/** With `keys`, each task has a result of its own, and a refusal is no error. */
export interface TaskArchive {
  key?: string;
  keys?: string[];
}

/** Without `schedule` or `cron`, the task runs now. */
export interface TaskCreate {
  key: string;
  content: string;
  priority?: number | null;
  webhook?: string | null;
  workspace?: string | null;
  agentPreset?: string | null;
  maxGoalRounds?: number | null;
  maxBlockedResumes?: number | null;
  autoArchive?: boolean | null;
  stallThreshold?: number | null;
  unknownThreshold?: number | null;
  maxAttempts?: number | null;
  schedule?: string | null;
  cron?: string | null;
  deadline?: string | null;
  timezone?: string | null;
  missed?: "once" | "skip" | null;
  timeoutMs?: number | null;
  questionTimeoutMs?: number | null;
  permissions?: "allow" | "ask" | "deny" | AllowKinds | null;
  check?: string | null;
  maxCostUsd?: number | null;
  harness?: string | null;
  scratch?: boolean | null;
  isolation?: "none" | "worktree" | null;
  sandbox?: "basic" | null;
}

export interface TaskCreated {
  key: string;
}

export interface TaskDetail {
  task: TaskInfo;
}

/** The reports are those of `executionId`, by default the latest run. */
export interface TaskGet {
  key: string;
  executionId?: string;
}

/** `agent` is the one that it is bound to. `waiting` says why a due task hasn't started. */
export interface TaskInfo {
  priority: number;
  schedule?: string;
  cron?: string;
  deadline?: string;
  timezone: string;
  missed: "once" | "skip";
  webhook?: string;
  harness: string;
  workspace?: string;
  scratch?: boolean;
  agentPreset?: string;
  isolation: "none" | "worktree";
  permissions: "allow" | "ask" | "deny" | AllowKinds;
  sandbox?: "basic";
  check?: string;
  maxGoalRounds: number;
  maxBlockedResumes: number;
  stallThreshold: number;
  unknownThreshold: number;
  maxAttempts: number;
  timeoutMs: number;
  questionTimeoutMs: number;
  maxCostUsd?: number;
  autoArchive: boolean;
  key: string;
  status: "done" | "failed" | "interrupted" | "pending" | "running" | "stopped";
  heading: string;
  body?: string;
  owner: string;
  agent: string;
  paused: boolean;
  nextRunAt?: string;
  waiting?: "harnessBusy" | "harnessOffline" | "maxConcurrent" | "previousRun" | "workspaceBusy";
  rerunWaiting?: boolean;
  workDir?: string;
  sessionId?: string;
  goalRef?: GoalRef;
  attempts: number;
  blockedResumes: number;
  executions: Execution[];
  skipped?: Skipped[];
  skippedCount?: number;
  createdAt: string;
  updatedAt: string;
  archivedAt?: string;
  reports?: Reports;
}

export interface TaskKey {
  key: string;
}

/** `archived` adds the archived tasks. `search` matches part of a key or a first line. */
export interface TaskList {
  archived?: boolean;
  status?: "done" | "failed" | "interrupted" | "pending" | "running" | "stopped";
  workspace?: string;
  search?: string;
  bodies?: boolean;
  cursor?: string;
  limit?: number;
}

/** `total` counts all that match, on every page. */
export interface TaskPage {
  revision: number;
  tasks: TaskInfo[];
  total: number;
  nextCursor?: string;
}

/** It takes `force` to run a task that is `done`.

The run takes the place of a one-off's set time, unless `keepSchedule` is true. */
export interface TaskRerun {
  key: string;
  force?: boolean;
  keepSchedule?: boolean;
}

export interface TaskRuns {
  key: string;
  cursor?: string;
  limit?: number;
}

/** Without `task`, it was deleted. */
export interface TaskState {
  revision: number;
  key: string;
  task?: TaskInfo;
}

/** With `executionId`, it does nothing unless that run is still going. */
export interface TaskStop {
  key: string;
  executionId?: string;
}

/** Absent fields stay as they are, and null clears one. */
export interface TaskUpdate {
  key: string;
  content?: string;
  priority?: number | null;
  webhook?: string | null;
  workspace?: string | null;
  agentPreset?: string | null;
  maxGoalRounds?: number | null;
  maxBlockedResumes?: number | null;
  autoArchive?: boolean | null;
  stallThreshold?: number | null;
  unknownThreshold?: number | null;
  maxAttempts?: number | null;
  schedule?: string | null;
  cron?: string | null;
  deadline?: string | null;
  timezone?: string | null;
  missed?: "once" | "skip" | null;
  timeoutMs?: number | null;
  questionTimeoutMs?: number | null;
  permissions?: "allow" | "ask" | "deny" | AllowKinds | null;
  check?: string | null;
  maxCostUsd?: number | null;
  harness?: string | null;
  scratch?: boolean | null;
  isolation?: "none" | "worktree" | null;
  sandbox?: "basic" | null;
}

/** One message of the agent's, with the id that the agent gave it. */
export interface TextPart {
  type: "text";
  text: string;
  messageId?: string;
}

export interface ThoughtPart {
  type: "thought";
  text: string;
  messageId?: string;
}

export interface Ticket {
  ticket: string;
  expiresAt: string;
}

export interface Times {
  times: string[];
}

/** `actsFor` is for bots, and names the person whose grants the bot has. */
export interface TokenCreate {
  name: string;
  role: "admin" | "bot" | "harness" | "user";
  actsFor?: string;
}

export interface TokenDiscard {
  token: string;
}

/** A name, how many working tokens it has, and how many more a restore has suspended. */
export interface TokenHolder {
  name: string;
  role: "admin" | "bot" | "harness" | "user";
  actsFor?: string;
  tokens: number;
  suspended?: number;
  createdAt: string;
  revokedAt?: string;
}

export interface TokenList {
  cursor?: string;
  limit?: number;
}

export interface TokenPage {
  tokens: TokenHolder[];
  nextCursor?: string;
}

/** Either one name, or with `all` every name. */
export interface TokenReinstate {
  name?: string;
  all?: boolean;
}

export interface TokenRevoke {
  name: string;
}

/** An ACP tool call with its updates applied. */
export interface ToolCallPart {
  type: "toolCall";
  toolCall: JsonObject;
}

/** All that ended in the period. `costUsd` leaves out the `unknownCosts` runs and prompts. */
export interface Totals {
  runs: number;
  runsDone: number;
  prompts: number;
  promptsCompleted: number;
  costUsd?: number;
  unknownCosts: number;
}

/** The harness gives each question a new UUID, which makes asking again harmless. */
export interface TurnAsk {
  actionId: string;
  question: PermissionQuestion | Elicitation;
}

export interface TurnCancel {
  actionId: string;
}

/** `injected` lists the prompts that the turn took, in case an answer was lost. */
export interface TurnFinish {
  actionId: string;
  stopReason?: string;
  error?: string;
  injected?: string[];
}

/** The prompt `actionId`, for the running turn `into`. */
export interface TurnInject {
  into: string;
  actionId: string;
  prompt: string;
  attachments?: Attachment[];
  actorUserId?: string;
}

/** `workspacePath` is an added folder or a worktree. `resumeId` is from `agent.report`.

`sandbox` is the least that the session accepts. `maxCostUsd` is what its run may still spend. */
export interface TurnStart {
  agentSessionId: string;
  actionId: string;
  agentPreset: string;
  attempt: number;
  kind: "compact" | "prompt";
  prompt?: string;
  attachments?: Attachment[];
  actorUserId?: string;
  workspace?: string;
  workspacePath?: string;
  settings?: AgentSettings;
  resumeId?: string;
  sandbox?: "basic";
  maxCostUsd?: number;
}

/** With `canInject`, the turn may be sent `turn.inject`. */
export interface TurnTaken {
  canInject?: boolean;
}

/** Updates count from 1 in each turn, and `seq` is the first one's number. */
export interface TurnUpdate {
  actionId: string;
  seq: number;
  updates: JsonObject[];
}

/** An ACP session update, unchanged. One from between turns has no `requestId`. */
export interface UpdateLogged {
  kind: "update";
  seq: number;
  createdAt: string;
  requestId?: string;
  actorUserId?: string;
  bot?: string;
  update: JsonObject;
}

/** Why the next entry can't start. `until` is when the wait ends by itself, if known. */
export interface Waiting {
  reason: "dispatchFailed" | "harnessBusy" | "harnessOffline" | "interrupted" | "paused" | "stopped" | "turnFailed";
  error?: string;
  until?: string;
}

/** `builtInHarness` is the one that runs on the same node as this connection, if any. */
export interface Welcome {
  protocolVersion: number;
  principal: Principal;
  limits: Limits;
  builtInHarness?: string;
}

/** How many runs and running turns were stopped, and how many waiting prompts removed. */
export interface WorkEnded {
  runs?: number;
  turns?: number;
  prompts?: number;
}

/** `path` is absolute. Without `id`, the folder's name gives one. */
export interface WorkspaceAdd {
  path: string;
  id?: string;
  permissions?: "allow" | "ask" | "deny" | AllowKinds;
}

/** Its times are when it was first offered, and when that offer last changed. */
export interface WorkspaceChoice {
  workspaceId: string;
  path: string;
  title: string;
  createdAt: string;
  updatedAt: string;
}

/** `path` is for people to read. `permissions` is the default for sessions there. */
export interface WorkspaceOffer {
  id: string;
  path?: string;
  permissions?: "allow" | "ask" | "deny" | AllowKinds;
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
  /** Offer a folder on the built-in harness, or get the workspace that it already is. */
  "workspace.add": { params: WorkspaceAdd; result: WorkspaceOffer };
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
  /** Get `session_state` whenever a session that the caller can see changes. */
  "session.watch": { params: NoParams; result: Empty };
  /** Get a session with its grants and its agent's settings. */
  "session.get": { params: SessionParams; result: SessionDetail };
  /** Change the title, the permissions, the sandbox or what a failure does. */
  "session.update": { params: SessionUpdate; result: SessionInfo };
  /** Share a session, or stop sharing it. Edit lets someone run commands where the agent runs, and taking it away removes their waiting prompts. */
  "session.grant": { params: SessionGrant; result: WorkEnded };
  /** Cancel the running turn, and delete the session with its queue, log and scratch folder. */
  "session.delete": { params: SessionParams; result: Empty };
  /** Submit an action. */
  "session.control": { params: Prompt | Compact | Stop | SetModel | SetConfigOption | RespondToPermission | RespondElicitation; result: Accepted };
  /** Get the snapshot now and on every change, and with `afterSeq` the log too. */
  "session.subscribe": { params: SessionSubscribe; result: Empty };
  /** End this connection's subscription to a session, if it has one. */
  "session.unsubscribe": { params: SessionParams; result: Empty };
  /** Get a page of the log, oldest first. */
  "session.log": { params: HistoryRange; result: LogPage };
  /** Get a page of the conversation, oldest first. */
  "session.messages": { params: HistoryRange; result: MessagePage };
  /** Get the snapshot. */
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
  /** Lift any pause, and try a failed dispatch again at once. */
  "queue.resume": { params: SessionParams; result: Revision };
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
  /** Say that the caller has been shown how a turn failed, so that it holds no prompt of theirs. */
  "action.seen": { params: ActionParams; result: Empty };
  /** List a session's actions, newest first. */
  "action.list": { params: ActionList; result: ActionPage };
  /** Make a task. */
  "task.create": { params: TaskCreate; result: TaskCreated };
  /** Get a task with its body, its last 100 runs, and one run's reports. */
  "task.get": { params: TaskGet; result: TaskDetail };
  /** List the caller's tasks, newest first, each with its last 20 runs. */
  "task.list": { params: TaskList; result: TaskPage };
  /** List a task's runs, newest first. */
  "task.runs": { params: TaskRuns; result: ExecutionPage };
  /** Get `task_state` whenever a task that the caller can see changes. */
  "task.subscribe": { params: NoParams; result: Empty };
  /** Change a task that isn't running. */
  "task.update": { params: TaskUpdate; result: Empty };
  /** End the current run. Without one, call off a waiting rerun or a pending task, or else pause a recurring one. */
  "task.stop": { params: TaskStop; result: Empty };
  /** Run a task now. */
  "task.rerun": { params: TaskRerun; result: Empty };
  /** Start no more runs. The current one goes on. */
  "task.pause": { params: TaskKey; result: Empty };
  /** Lift a pause. */
  "task.resume": { params: TaskKey; result: Empty };
  /** Hide tasks that aren't running, and never run them. */
  "task.archive": { params: TaskArchive; result: Archived };
  /** Bring an archived task back. */
  "task.restore": { params: TaskKey; result: Empty };
  /** Delete a task that isn't running. Its runs' sessions, folders and worktrees stay. */
  "task.delete": { params: TaskKey; result: Empty };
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
  /** Get a ticket that opens the HTTP event stream, and nothing else, for a minute. */
  "events.ticket": { params: NoParams; result: Ticket };
  /** Take in the inbox's files now, and answer when that is done. */
  "inbox.scan": { params: NoParams; result: ScanCounts };
  /** Get the inbox's folder, and the newest rejected files with their reasons. */
  "inbox.get": { params: NoParams; result: InboxInfo };
  /** Get the secret that signs webhooks. */
  "webhook.secret": { params: SecretChoice; result: Secret };
  /** Replace that secret. For a day, webhooks are signed with the old one too. */
  "webhook.rotate": { params: SecretChoice; result: Secret };
  /** List the caller's webhook deliveries, newest first. */
  "webhook.deliveries": { params: DeliveryList; result: DeliveryPage };
}

export interface Notifications {
  agent_session_queue: Snapshot;
  agent_session_log: LogAppended;
  subscription_ended: SubscriptionEnded;
  session_state: SessionState;
  task_state: TaskState;
}

/** Sending one of these again would do it again, so the client never does. */
export const unrepeatable: readonly (keyof Methods)[] = ["token.create", "signin.create", "signin.redeem"];
