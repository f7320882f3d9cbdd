"""The method table. Routing, access checks, retries, schemas and reference docs all read it."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, StrEnum
from functools import cached_property
from typing import Any, Generic, TypeVar

import msgspec

from turnkeeper_protocol import (
    access,
    actions,
    attachments,
    audit,
    changes,
    checkup,
    digest,
    harness,
    inbox,
    jobs,
    log,
    notify,
    queue,
    quotas,
    search,
    sessions,
    tasks,
    tidying,
    usage,
    webhooks,
)
from turnkeeper_protocol.errors import Reason
from turnkeeper_protocol.wire import ActionParams, Empty, JsonObject, NoParams, SessionParams

P = TypeVar("P")
R = TypeVar("R")


class Needs(StrEnum):
    """The least access that a method takes."""

    NOTHING = "nothing"
    TOKEN = "any token"
    CLIENT = "a person or a bot"
    PERSON = "a person"
    VIEW = "view"
    EDIT = "edit"
    OWNER = "owner"
    ADMIN = "admin"
    HARNESS = "a harness"


class Effect(Enum):
    """What a call does, and so what sending it again does."""

    READS = "reads"
    ONCE = "changes, once for each UUID"
    REPEATABLE = "changes, and a repeat is harmless"
    EVERY_TIME = "changes, every time"


@dataclass(frozen=True, eq=False)
class Notification(Generic[P]):
    """A message that gets no reply."""

    name: str
    params: type[P]
    summary: str

    @cached_property
    def decode_params(self) -> Callable[[msgspec.Raw | bytes], P]:
        return msgspec.json.Decoder(self.params).decode


@dataclass(frozen=True, eq=False)
class Method(Notification[P], Generic[P, R]):
    """A call. `errors` are its own, besides those that any call can get."""

    result: type[R]
    needs: Needs
    effect: Effect
    errors: tuple[Reason, ...] = ()

    @cached_property
    def decode_result(self) -> Callable[[msgspec.Raw | bytes], R]:
        return msgspec.json.Decoder(self.result).decode


METHODS: dict[str, Method[Any, Any]] = {}


def _method(
    name: str,
    params: type[P],
    result: type[R],
    needs: Needs,
    effect: Effect,
    summary: str,
    *errors: Reason,
) -> Method[P, R]:
    METHODS[name] = method = Method(name, params, summary, result, needs, effect, errors)
    return method


# A union isn't a `type` to the type checker.
_CONTROL: Any = actions.Control
_JOB: Any = harness.JobStart

# fmt: off
HELLO = _method(
    "hello", access.Hello, access.Welcome, Needs.NOTHING, Effect.READS,
    "Authenticate, and learn the protocol version and the limits.")
RPC_DISCOVER = _method(
    "rpc.discover", NoParams, JsonObject, Needs.TOKEN, Effect.READS,
    "Get this protocol's OpenRPC document.")
OPTIONS_GET = _method(
    "options.get", NoParams, harness.Options, Needs.CLIENT, Effect.READS,
    "List the harnesses, agents and workspaces that the caller may use.")
HARNESS_CHECK = _method(
    "harness.check", checkup.HarnessCheck, checkup.Checkup, Needs.CLIENT, Effect.REPEATABLE,
    "Have a harness start each of its agents without a prompt, and say how that went. Other calls "
    "go on meanwhile.",
    Reason.NOT_FOUND, Reason.INVALID_STATE)
QUOTA_LIST = _method(
    "quota.list", NoParams, quotas.QuotaList, Needs.CLIENT, Effect.READS,
    "List what is known of the quotas and usage limits of the agents that the caller may use.")
WORKSPACE_ADD = _method(
    "workspace.add", harness.WorkspaceAdd, harness.WorkspaceOffer, Needs.ADMIN, Effect.ONCE,
    "Offer a folder on the built-in harness. If it is a workspace already, get that workspace.",
    Reason.NOT_FOUND)
WORKSPACE_REMOVE = _method(
    "workspace.remove", tidying.WorkspaceRemove, Empty, Needs.ADMIN, Effect.ONCE,
    "Stop offering a folder that `workspace.add` offered. The folder and its sessions stay.",
    Reason.NOT_FOUND, Reason.INVALID_STATE, Reason.AMBIGUOUS)
PRUNE_PLAN = _method(
    "prune.plan", tidying.PruneQuery, tidying.PrunePlan, Needs.ADMIN, Effect.READS,
    "Measure the disks, and list what is old and holds no work. Other calls go on meanwhile.",
    Reason.NOT_FOUND)
PRUNE_APPLY = _method(
    "prune.apply", tidying.PruneApply, tidying.Removals, Needs.ADMIN, Effect.REPEATABLE,
    "Remove those items of a plan that are still old and hold no work. Other calls go on "
    "meanwhile.")

TOKEN_CREATE = _method(
    "token.create", access.TokenCreate, access.NewToken, Needs.ADMIN, Effect.EVERY_TIME,
    "Make a token for a name, new or known.",
    Reason.NOT_FOUND, Reason.ID_CONFLICT)
TOKEN_LIST = _method(
    "token.list", access.TokenList, access.TokenPage, Needs.ADMIN, Effect.READS,
    "List the names that have or had tokens.")
TOKEN_REVOKE = _method(
    "token.revoke", access.TokenRevoke, access.WorkEnded, Needs.ADMIN, Effect.ONCE,
    "Revoke every token of a name and of its bots, stop their work and pause their tasks.",
    Reason.NOT_FOUND)
TOKEN_REINSTATE = _method(
    "token.reinstate", access.TokenReinstate, access.Reinstated, Needs.ADMIN, Effect.ONCE,
    "Make the tokens that a restore suspended work again.",
    Reason.NOT_FOUND)
TOKEN_DISCARD = _method(
    "token.discard", access.TokenDiscard, Empty, Needs.TOKEN, Effect.REPEATABLE,
    "End one of the caller's own tokens, and close the sockets that signed in with it.")
SIGNIN_CREATE = _method(
    "signin.create", NoParams, access.SignInCode, Needs.PERSON, Effect.EVERY_TIME,
    "Make a code that signs a browser in as the caller, once and within ten minutes.")
SIGNIN_REDEEM = _method(
    "signin.redeem", access.SignInRedeem, access.NewToken, Needs.NOTHING, Effect.EVERY_TIME,
    "Trade a sign-in code for a new token.")
AUDIT_LIST = _method(
    "audit.list", audit.AuditList, audit.AuditPage, Needs.ADMIN, Effect.READS,
    "List who changed access, sessions, tasks and settings, newest first.")

SESSION_CREATE = _method(
    "session.create", sessions.SessionCreate, sessions.SessionInfo, Needs.CLIENT, Effect.ONCE,
    "Make a session on the harness that offers its agent and workspace.",
    Reason.NOT_FOUND, Reason.AMBIGUOUS)
SESSION_LIST = _method(
    "session.list", sessions.SessionList, sessions.SessionPage, Needs.TOKEN, Effect.READS,
    "List the sessions that the caller can see, newest first.")
SESSION_SEARCH = _method(
    "session.search", search.SessionSearch, search.SearchPage, Needs.TOKEN, Effect.READS,
    "Search the titles, prompts, replies and changed paths in sessions that the caller can see.")
SESSION_WATCH = _method(
    "session.watch", NoParams, Empty, Needs.TOKEN, Effect.READS,
    "Get `session_state` whenever a session that the caller can see changes.")
SESSION_GET = _method(
    "session.get", SessionParams, sessions.SessionDetail, Needs.VIEW, Effect.READS,
    "Get a session with its grants and its agent's settings.")
SESSION_UPDATE = _method(
    "session.update", sessions.SessionUpdate, sessions.SessionInfo, Needs.EDIT, Effect.ONCE,
    "Change the title, the permissions, the sandbox, the MCP servers or what a failure does.")
SESSION_GRANT = _method(
    "session.grant", sessions.SessionGrant, access.WorkEnded, Needs.OWNER, Effect.ONCE,
    "Share a session, or stop sharing it. Edit lets someone run commands where the agent runs, "
    "and taking it away removes their waiting prompts.",
    Reason.NOT_FOUND)
SESSION_DELETE = _method(
    "session.delete", SessionParams, Empty, Needs.OWNER, Effect.ONCE,
    "Cancel the running turn, and delete the session with its queue, log and scratch folder.")
SESSION_DELETE_MANY = _method(
    "session.deleteMany", tidying.SessionDeleteMany, tidying.Removals, Needs.CLIENT, Effect.ONCE,
    "Delete several sessions, each as `session.delete` would, with a result for each.")
SESSION_CONTROL: Method[actions.Control, actions.Accepted] = _method(
    "session.control", _CONTROL, actions.Accepted, Needs.EDIT, Effect.ONCE,
    "Submit an action, such as a prompt, a stop or an answer.",
    Reason.EMPTY_PROMPT, Reason.QUEUE_FULL, Reason.NOT_PENDING, Reason.NOT_FOUND)
SESSION_PREPARE = _method(
    "session.prepare", SessionParams, Empty, Needs.EDIT, Effect.REPEATABLE,
    "Hint that a prompt is being written, so that the harness may start the agent meanwhile. It "
    "stores nothing.")
SESSION_SUBSCRIBE = _method(
    "session.subscribe", sessions.SessionSubscribe, Empty, Needs.VIEW, Effect.READS,
    "Get the snapshot now and on every change, and with `afterSeq` the log too.",
    Reason.BAD_CURSOR)
SESSION_UNSUBSCRIBE = _method(
    "session.unsubscribe", SessionParams, Empty, Needs.TOKEN, Effect.READS,
    "End this connection's subscription to a session, if it has one.")
SESSION_LOG = _method(
    "session.log", log.HistoryRange, log.LogPage, Needs.VIEW, Effect.READS,
    "Get a page of the log, oldest first.",
    Reason.BAD_CURSOR)
SESSION_MESSAGES = _method(
    "session.messages", log.HistoryRange, log.MessagePage, Needs.VIEW, Effect.READS,
    "Get a page of the conversation, oldest first.",
    Reason.BAD_CURSOR)

QUEUE_GET = _method(
    "queue.get", SessionParams, queue.Snapshot, Needs.VIEW, Effect.READS,
    "Get the snapshot of a session's queue.")
QUEUE_EDIT = _method(
    "queue.edit", queue.QueueEdit, queue.Revision, Needs.EDIT, Effect.ONCE,
    "Replace a waiting prompt's text, and perhaps its attachments. The editor becomes its author.",
    Reason.NOT_QUEUED, Reason.NOT_EDITABLE, Reason.EMPTY_PROMPT, Reason.VERSION_CONFLICT,
    Reason.QUEUE_FULL, Reason.NOT_FOUND)
QUEUE_REMOVE = _method(
    "queue.remove", ActionParams, queue.Revision, Needs.EDIT, Effect.ONCE,
    "Take a waiting entry out of the queue.",
    Reason.NOT_QUEUED)
QUEUE_STEER = _method(
    "queue.steer", ActionParams, queue.Revision, Needs.EDIT, Effect.ONCE,
    "Move an entry to the front, lift any pause and cancel the running turn.",
    Reason.NOT_QUEUED)
QUEUE_INJECT = _method(
    "queue.inject", ActionParams, queue.Injected, Needs.EDIT, Effect.ONCE,
    "Hand a waiting prompt to the running turn. The reply comes once the agent has taken or "
    "declined it, and other calls go on meanwhile.",
    Reason.NOT_QUEUED, Reason.INVALID_STATE)
QUEUE_MOVE = _method(
    "queue.move", queue.QueueMove, queue.Revision, Needs.EDIT, Effect.ONCE,
    "Move an entry before another, or to the end.",
    Reason.NOT_QUEUED)
QUEUE_RETRY = _method(
    "queue.retry", queue.QueueRetry, queue.Retried, Needs.EDIT, Effect.ONCE,
    "Put a copy of a failed, cancelled or interrupted turn first, with any prompts that had "
    "joined it, and resume.",
    Reason.NOT_FOUND, Reason.INVALID_STATE, Reason.QUEUE_FULL)
QUEUE_PAUSE = _method(
    "queue.pause", queue.QueuePause, queue.Revision, Needs.EDIT, Effect.ONCE,
    "Start no more turns until a resume, or until a time. The running turn goes on.")
QUEUE_RESUME = _method(
    "queue.resume", SessionParams, queue.Revision, Needs.EDIT, Effect.ONCE,
    "Lift any pause, and try again at once after a failed dispatch or a usage limit.")
QUEUE_HOLD = _method(
    "queue.hold", ActionParams, queue.Revision, Needs.EDIT, Effect.REPEATABLE,
    "Keep a waiting entry from being sent for two minutes, or until this connection closes.",
    Reason.NOT_QUEUED)
QUEUE_RELEASE = _method(
    "queue.release", ActionParams, queue.Revision, Needs.EDIT, Effect.REPEATABLE,
    "End any hold on an entry.")
QUEUE_CLEAR = _method(
    "queue.clear", SessionParams, queue.Revision, Needs.EDIT, Effect.ONCE,
    "Remove every waiting entry.")

ATTACHMENT_UPLOAD = _method(
    "attachment.upload", attachments.AttachmentUpload, queue.Attachment, Needs.EDIT, Effect.ONCE,
    "Store a file for as long as the session exists, and get the attachment for a prompt.")
ATTACHMENT_GET = _method(
    "attachment.get", attachments.AttachmentGet, attachments.FileContent, Needs.VIEW, Effect.READS,
    "Get a stored file.",
    Reason.NOT_FOUND)

ACTION_GET = _method(
    "action.get", ActionParams, actions.ActionInfo, Needs.VIEW, Effect.READS,
    "Get an action's state.",
    Reason.NOT_FOUND)
ACTION_WAIT = _method(
    "action.wait", actions.ActionWait, actions.ActionInfo, Needs.VIEW, Effect.READS,
    "Get an action once its state is final. Other calls go on meanwhile.",
    Reason.NOT_FOUND)
ACTION_SEEN = _method(
    "action.seen", ActionParams, Empty, Needs.EDIT, Effect.REPEATABLE,
    "Say that the caller has been shown a failed turn, so that their next prompt isn't held.")
ACTION_LIST = _method(
    "action.list", actions.ActionList, actions.ActionPage, Needs.VIEW, Effect.READS,
    "List a session's actions, newest first.")

_REFUSED = (Reason.NOT_FOUND, Reason.INVALID_STATE)
CHANGES_GET = _method(
    "changes.get", changes.ChangesGet, changes.Diff, Needs.VIEW, Effect.READS,
    "Get the diff of one turn, or of the whole session. Other calls go on meanwhile.",
    *_REFUSED)
CHANGES_UNDO = _method(
    "changes.undo", ActionParams, changes.Undone, Needs.EDIT, Effect.ONCE,
    "Take back what one turn or undo changed, and keep all other edits. The reply comes when that "
    "is done, and other calls go on meanwhile.",
    *_REFUSED, Reason.CONFLICT)
CHANGES_LAND = _method(
    "changes.land", changes.ChangesLand, changes.Landed, Needs.OWNER, Effect.ONCE,
    "Merge a worktree's work into a branch, if the merged commit passes its task's check. Other "
    "calls go on meanwhile.",
    Reason.INVALID_STATE, Reason.CONFLICT, Reason.CHECK_FAILED)
CHANGES_PUBLISH = _method(
    "changes.publish", SessionParams, changes.Published, Needs.OWNER, Effect.ONCE,
    "Run the workspace's `publish` command in the worktree. Other calls go on meanwhile.",
    Reason.INVALID_STATE)
CHANGES_DISCARD = _method(
    "changes.discard", SessionParams, changes.Discarded, Needs.OWNER, Effect.ONCE,
    "Remove the worktree and its branch. The work stays reachable for 30 days.",
    Reason.INVALID_STATE)

TASK_CREATE = _method(
    "task.create", tasks.TaskCreate, tasks.TaskCreated, Needs.CLIENT, Effect.ONCE,
    "Make a task.",
    Reason.TASK_EXISTS, Reason.EMPTY_PROMPT, Reason.NOT_FOUND, Reason.AMBIGUOUS)
TASK_GET = _method(
    "task.get", tasks.TaskGet, tasks.TaskDetail, Needs.CLIENT, Effect.READS,
    "Get a task with its body, its last 100 runs, and one run's reports.",
    Reason.NOT_FOUND)
TASK_WAIT = _method(
    "task.wait", tasks.TaskAwait, tasks.TaskDetail, Needs.CLIENT, Effect.READS,
    "Get a task once it is neither pending nor running. Other calls go on meanwhile.",
    Reason.NOT_FOUND)
TASK_LIST = _method(
    "task.list", tasks.TaskList, tasks.TaskPage, Needs.CLIENT, Effect.READS,
    "List the tasks that the caller can see, newest first, each with its last 20 runs.")
TASK_RUNS = _method(
    "task.runs", tasks.TaskRuns, tasks.ExecutionPage, Needs.CLIENT, Effect.READS,
    "List a task's runs, newest first.",
    Reason.NOT_FOUND)
TASK_SUBSCRIBE = _method(
    "task.subscribe", NoParams, Empty, Needs.CLIENT, Effect.READS,
    "Get `task_state` whenever a task that the caller can see changes.")
TASK_UPDATE = _method(
    "task.update", tasks.TaskUpdate, Empty, Needs.CLIENT, Effect.ONCE,
    "Change a task that isn't running.",
    *_REFUSED, Reason.EMPTY_PROMPT, Reason.AMBIGUOUS, Reason.VERSION_CONFLICT)
TASK_GRANT = _method(
    "task.grant", tasks.TaskGrant, Empty, Needs.CLIENT, Effect.ONCE,
    "Share a task and its runs, or stop sharing them. Edit lets someone run commands through a "
    "reply.",
    Reason.NOT_FOUND)
TASK_STOP = _method(
    "task.stop", tasks.TaskStop, Empty, Needs.CLIENT, Effect.ONCE,
    "End the current run. Without one, call off a waiting rerun or a pending task, or else pause "
    "a recurring one.",
    *_REFUSED)
TASK_RERUN = _method(
    "task.rerun", tasks.TaskRerun, Empty, Needs.CLIENT, Effect.ONCE,
    "Run a task now.",
    *_REFUSED)
TASK_REPLY = _method(
    "task.reply", tasks.TaskReply, Empty, Needs.PERSON, Effect.ONCE,
    "Take up an ended run again, in the same session and worktree. It takes edit access to the "
    "task or to that session.",
    *_REFUSED, Reason.EMPTY_PROMPT)
TASK_ACCEPT = _method(
    "task.accept", tasks.TaskAccept, Empty, Needs.PERSON, Effect.ONCE,
    "Make a run that ended `review` count as `done`.",
    *_REFUSED)
TASK_PAUSE = _method(
    "task.pause", tasks.TaskKey, Empty, Needs.CLIENT, Effect.ONCE,
    "Start no more runs. The current one goes on.",
    Reason.NOT_FOUND)
TASK_RESUME = _method(
    "task.resume", tasks.TaskKey, Empty, Needs.CLIENT, Effect.ONCE,
    "Lift a pause.",
    *_REFUSED)
TASK_ARCHIVE = _method(
    "task.archive", tasks.TaskArchive, tasks.Archived, Needs.CLIENT, Effect.ONCE,
    "Hide tasks that aren't running, and never run them.",
    *_REFUSED)
TASK_RESTORE = _method(
    "task.restore", tasks.TaskKeys, tasks.Archived, Needs.CLIENT, Effect.ONCE,
    "Bring archived tasks back.",
    *_REFUSED)
TASK_DELETE = _method(
    "task.delete", tasks.TaskKeys, tasks.Archived, Needs.CLIENT, Effect.ONCE,
    "Delete tasks that aren't running. Their runs' sessions, folders and worktrees stay.",
    *_REFUSED)
SCHEDULE_PREVIEW = _method(
    "schedule.preview", tasks.SchedulePreview, tasks.Times, Needs.CLIENT, Effect.READS,
    "Get the next times of a cron expression, as the scheduler would.")
CONFIG_GET = _method(
    "config.get", NoParams, tasks.Config, Needs.CLIENT, Effect.READS,
    "Get the settings and defaults for tasks.")
CONFIG_SET = _method(
    "config.set", tasks.ConfigSet, tasks.Config, Needs.ADMIN, Effect.ONCE,
    "Change the settings and defaults for tasks.",
    *_REFUSED)
DIGEST_GET = _method(
    "digest.get", digest.DigestGet, digest.Digest, Needs.CLIENT, Effect.READS,
    "Get how each run and prompt ended, and what needs a person.")
DIGEST_DISMISS = _method(
    "digest.dismiss", digest.DigestDismiss, Empty, Needs.PERSON, Effect.REPEATABLE,
    "Take an item off the list of what needs a person, for everyone, until it happens again.",
    Reason.NOT_FOUND)
USAGE_GET = _method(
    "usage.get", usage.UsageGet, usage.UsageReport, Needs.CLIENT, Effect.READS,
    "Get the cost, tokens and time of the caller's turns, or for an admin of everyone's.")
EVENTS_TICKET = _method(
    "events.ticket", NoParams, tasks.Ticket, Needs.CLIENT, Effect.READS,
    "Get a ticket that opens the HTTP event stream, and nothing else, for a minute.")
INBOX_SCAN = _method(
    "inbox.scan", NoParams, inbox.ScanCounts, Needs.ADMIN, Effect.ONCE,
    "Take in the inbox's files now, and answer when that is done.",
    Reason.INVALID_STATE)
INBOX_GET = _method(
    "inbox.get", NoParams, inbox.InboxInfo, Needs.ADMIN, Effect.READS,
    "Get the inbox's folder, and the newest rejected files with their reasons.")
WEBHOOK_SECRET = _method(
    "webhook.secret", webhooks.SecretChoice, webhooks.Secret, Needs.CLIENT, Effect.REPEATABLE,
    "Get the secret that signs webhooks.")
WEBHOOK_ROTATE = _method(
    "webhook.rotate", webhooks.SecretChoice, webhooks.Secret, Needs.CLIENT, Effect.ONCE,
    "Replace the signing secret. For a day, webhooks are signed with the old one too.")
WEBHOOK_DELIVERIES = _method(
    "webhook.deliveries", webhooks.DeliveryList, webhooks.DeliveryPage, Needs.CLIENT, Effect.READS,
    "List the caller's webhook deliveries, newest first.")
NOTIFY_ADD = _method(
    "notify.add", notify.NotifyAdd, notify.NotifyAdded, Needs.PERSON, Effect.ONCE,
    "Add a place where the caller is told what needs them.",
    Reason.INVALID_STATE, Reason.TOO_LARGE)
NOTIFY_LIST = _method(
    "notify.list", NoParams, notify.NotifyTargets, Needs.PERSON, Effect.READS,
    "List the places where the caller is told, without their URLs.")
NOTIFY_REMOVE = _method(
    "notify.remove", notify.NotifyChoice, Empty, Needs.PERSON, Effect.ONCE,
    "Remove one of those places, and whatever waits to be sent there.",
    Reason.NOT_FOUND)
NOTIFY_TEST = _method(
    "notify.test", notify.NotifyChoice, notify.NotifyTested, Needs.PERSON, Effect.EVERY_TIME,
    "Send a test message, and answer with what the service said. Other calls go on meanwhile.",
    Reason.NOT_FOUND)

HARNESS_REGISTER = _method(
    "harness.register", harness.HarnessRegister, harness.Registered, Needs.HARNESS,
    Effect.REPEATABLE,
    "Offer agents and workspaces, and take turns on this connection.")
TURN_UPDATE = _method(
    "turn.update", harness.TurnUpdate, Empty, Needs.HARNESS, Effect.REPEATABLE,
    "Add the agent's updates to the log. Repeats are dropped, and a gap in `seq` is refused.",
    Reason.NOT_FOUND, Reason.INVALID_STATE)
TURN_ASK = _method(
    "turn.ask", harness.TurnAsk, harness.Answered, Needs.HARNESS, Effect.REPEATABLE,
    "Ask a question. The reply comes when it closes, and other calls go on meanwhile.",
    Reason.NOT_FOUND, Reason.INVALID_STATE)
TURN_FINISH = _method(
    "turn.finish", harness.TurnFinish, Empty, Needs.HARNESS, Effect.REPEATABLE,
    "End a turn.",
    Reason.NOT_FOUND, Reason.INVALID_STATE)
TURN_CHANGES = _method(
    "turn.changes", harness.TurnChanges, Empty, Needs.HARNESS, Effect.REPEATABLE,
    "Say what a turn changed that ended without its harness.",
    Reason.NOT_FOUND, Reason.INVALID_STATE)
AGENT_REPORT = _method(
    "agent.report", harness.AgentReport, Empty, Needs.HARNESS, Effect.REPEATABLE,
    "Store how to resume the agent, its options, the settings it rejected, and whether it asks.",
    Reason.INVALID_STATE)
AGENT_UPDATE = _method(
    "agent.update", harness.AgentUpdate, Empty, Needs.HARNESS, Effect.EVERY_TIME,
    "Add updates from between turns to the log.",
    Reason.INVALID_STATE)

# What the server sends.
AGENT_SESSION_QUEUE = Notification(
    "agent_session_queue", queue.Snapshot,
    "To subscribers: the whole queue, after every change.")
AGENT_SESSION_LOG = Notification(
    "agent_session_log", log.LogAppended,
    "To subscribers that gave `afterSeq`: the next log entries.")
SUBSCRIPTION_ENDED = Notification(
    "subscription_ended", sessions.SubscriptionEnded,
    "To a subscriber: the session was deleted, or is no longer shared with it.")
SESSION_STATE = Notification(
    "session_state", sessions.SessionState,
    "To watchers: a session changed.")
TASK_STATE = Notification(
    "task_state", tasks.TaskState,
    "To subscribers: a task changed.")
TURN_START = Method(
    "turn.start", harness.TurnStart,
    "To a harness: start this turn. The request's id is the action's. Answer with a result once "
    "the agent has the turn, or with an error if it certainly hasn't.",
    harness.TurnTaken, Needs.NOTHING, Effect.REPEATABLE)
TURN_INJECT = Method(
    "turn.inject", harness.TurnInject,
    "To a harness: give this prompt to the running turn. It is sent again under the same id after "
    "a reconnect, and must get the same answer.",
    harness.InjectResult, Needs.NOTHING, Effect.REPEATABLE)
TURN_CANCEL = Notification(
    "turn.cancel", harness.TurnCancel,
    "To a harness: end this turn, and finish it as usual.")
SESSION_CONFIGURE = Notification(
    "session.configure", harness.SessionConfigure,
    "To a harness: apply these settings if the agent is up.")
AGENT_PREPARE = Notification(
    "agent.prepare", harness.AgentPrepare,
    "To a harness that can `prepare`: a turn may soon come, so start this agent if there is room.")
SESSION_CLOSE = Notification(
    "session.close", harness.SessionClose,
    "To a harness: the session was deleted.")
JOB_START: Method[harness.JobStart, harness.JobResult] = Method(
    "job.start", _JOB,
    "To a harness: run this job, and answer when it has ended. The request's id is the job's. It "
    "is sent again after a reconnect, and the job mustn't run again.",
    harness.JobResult, Needs.NOTHING, Effect.REPEATABLE)
JOB_CANCEL = Notification(
    "job.cancel", harness.JobCancel,
    "To a harness: kill this job, and answer its `job.start` as usual.")
AGENT_CHECK = Method(
    "agent.check", NoParams,
    "To a harness: start each agent without a prompt, and say how that went. An error is allowed.",
    checkup.Checkup, Needs.NOTHING, Effect.REPEATABLE)
DIFF_READ = Method(
    "diff.read", jobs.DiffRead,
    "To a harness that can do `changes`: give this diff, or an error that says why there is none.",
    changes.Diff, Needs.NOTHING, Effect.REPEATABLE)
REPOSITORY_CHECK = Method(
    "repository.check", jobs.RepositoryCheck,
    "To a harness that can `land`: say whether a worktree could be made of this workspace.",
    jobs.RepositoryChecked, Needs.NOTHING, Effect.REPEATABLE)
DISK_MEASURE = Method(
    "disk.measure", NoParams,
    "To a harness that can `prune`: say how much room your folders take.",
    tidying.DiskMeasured, Needs.NOTHING, Effect.REPEATABLE)
FOLDER_INSPECT = Method(
    "folder.inspect", jobs.InFolder,
    "To a harness that can `prune`: say whether this session's worktree or scratch folder holds "
    "work.",
    tidying.FolderState, Needs.NOTHING, Effect.REPEATABLE)
WORKTREE_REMOVE = Method(
    "worktree.remove", SessionParams,
    "To a harness that can `prune`: remove this deleted session's worktree as a `prune` job would.",
    harness.JobResult, Needs.NOTHING, Effect.REPEATABLE)
# fmt: on

SERVER_MESSAGES: tuple[Notification[Any], ...] = (
    AGENT_SESSION_QUEUE,
    AGENT_SESSION_LOG,
    SUBSCRIPTION_ENDED,
    SESSION_STATE,
    TASK_STATE,
    TURN_START,
    TURN_INJECT,
    TURN_CANCEL,
    SESSION_CONFIGURE,
    AGENT_PREPARE,
    SESSION_CLOSE,
    JOB_START,
    JOB_CANCEL,
    AGENT_CHECK,
    DIFF_READ,
    REPOSITORY_CHECK,
    DISK_MEASURE,
    FOLDER_INSPECT,
    WORKTREE_REMOVE,
)
