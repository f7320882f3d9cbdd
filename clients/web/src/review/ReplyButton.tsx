import { MessageSquareReply, Trash2 } from "lucide-react";
import type { SessionInfo } from "turnkeeper-client";
import { asPrompt, keyOf, lineOf, useComments, written } from "../changes/diff/comments";
import { reply } from "../changes/runs";
import { useAccount } from "../data/account";
import { useTabState, without } from "../data/use-tab-state";
import { FileName } from "../text/FileName";
import { revealed } from "../text/untrusted";
import { Button } from "../ui/Button";
import { DialogButton } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { Form } from "../ui/Form";
import { toast } from "../ui/Toasts";

/** Sends a message and the comments on the diff to the agent, as one prompt. */
export function ReplyButton({ session, disabled }: { session: SessionInfo; disabled: boolean }) {
  const { length } = written(useComments(session.agentSessionId)[0]);
  return (
    <DialogButton
      icon={MessageSquareReply}
      text={length > 0 ? `Reply (${length})` : "Reply"}
      title="Reply to the agent"
      disabled={disabled}
    >
      {(close) => <ReplyForm session={session} close={close} />}
    </DialogButton>
  );
}

function ReplyForm({ session, close }: { session: SessionInfo; close: () => void }) {
  const { client } = useAccount();
  const [message, setMessage] = useTabState(`reply/${session.agentSessionId}`, "");
  const [all, setComments] = useComments(session.agentSessionId);
  const comments = written(all);
  const send = async () => {
    await reply(client, session, asPrompt(message, comments));
    setMessage("");
    setComments({});
    toast("Your reply is on its way to the agent.");
    close();
  };
  return (
    <Form
      submit={send}
      submitLabel="Send"
      otherButtons={<Button onClick={close}>Keep as a draft</Button>}
    >
      <Field label="Message" name="prompt" refusals={["empty_prompt", "too_large"]}>
        <textarea
          className="tall"
          required={comments.length === 0}
          value={message}
          onChange={({ target }) => {
            setMessage(target.value);
            client.session(session.agentSessionId).prepare();
          }}
        />
      </Field>
      <ul className="list comments" aria-label="Comments">
        {comments.map((comment) => (
          <li key={keyOf(comment)}>
            <div className="grow">
              <p className="hint">
                <FileName path={comment.path} />, {lineOf(comment)}
              </p>
              <p className="mono clipped quote">{revealed(comment.quote)}</p>
              <p className="verbatim">{comment.text}</p>
            </div>
            <Button
              icon={Trash2}
              label="Remove the comment"
              onClick={() => setComments((now) => without(now, keyOf(comment)))}
            />
          </li>
        ))}
      </ul>
    </Form>
  );
}
