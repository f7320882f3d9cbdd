import { Trash2 } from "lucide-react";
import { memo, type ReactNode, useRef, useState } from "react";
import { type SetTabState, without } from "../../data/use-tab-state";
import type { Colours } from "../../text/highlight-worker";
import { revealed } from "../../text/untrusted";
import { counted } from "../../text/wording";
import { Button } from "../../ui/Button";
import { offerUndo } from "../../ui/Toasts";
import { type Comment, commentOn, type Comments, keyOf, lineOf } from "./comments";
import type { Line } from "./patch";

export const LONGEST_LINE = 1000;

const KINDS = { "+": "added", "-": "deleted", " ": "" };

interface Props {
  path: string;
  line: Line;
  colours?: Colours;
  marksCrlf: boolean;
  /** Tab stops at one line of each hunk, and the arrow keys lead on from there. */
  isTabStop: boolean;
  comment?: Comment;
  setComments?: SetTabState<Comments>;
}

export const DiffLine = memo(function DiffLine(props: Props) {
  const { path, line, colours, marksCrlf, isTabStop, comment, setComments } = props;
  const [isWhole, setWhole] = useState(false);
  const [wasClicked, setClicked] = useState(false);
  const gutter = useRef<HTMLButtonElement>(null);
  const hidden = isWhole ? 0 : line.text.length - LONGEST_LINE;
  const Text = line.sign === "+" ? "ins" : line.sign === "-" ? "del" : "span";
  const numbers = {
    "data-old": line.oldNumber,
    "data-new": line.sign === "-" ? undefined : line.number,
  };
  const blank = commentOn(path, line);
  const put = (next: Comment | undefined) =>
    setComments?.((all) => (next ? { ...all, [keyOf(next)]: next } : without(all, keyOf(blank))));
  return (
    <>
      <div className={`line ${KINDS[line.sign]}`}>
        {setComments ? (
          <button
            ref={gutter}
            className="gutter"
            aria-label={`Comment on ${lineOf(blank)}`}
            tabIndex={isTabStop ? 0 : -1}
            onClick={() => {
              setClicked(true);
              put(comment ?? blank);
              gutter.current?.parentElement?.nextElementSibling?.querySelector("textarea")?.focus();
            }}
            {...numbers}
          />
        ) : (
          <span className="gutter" {...numbers} />
        )}
        <Text className="code">
          {coloured(hidden > 0 ? line.text.slice(0, LONGEST_LINE) : line.text, colours)}
          {hidden > 0 && (
            <button className="link" onClick={() => setWhole(true)}>
              Show {counted(hidden, "more character")}
            </button>
          )}
          {line.ending === "crlf" && marksCrlf && <span className="ending">CRLF</span>}
          {line.ending === "none" && <span className="ending">No newline at the end</span>}
        </Text>
      </div>
      {comment && (
        <CommentBox
          comment={comment}
          takesFocus={wasClicked}
          put={put}
          leave={() => gutter.current?.focus()}
        />
      )}
    </>
  );
});

/** What the colours don't cover stays plain. */
function coloured(text: string, colours: Colours = []): ReactNode[] {
  const nodes: ReactNode[] = [];
  for (let [index, start] = [0, 0]; start < text.length; index += 2) {
    const length = (colours[index] as number | undefined) ?? text.length;
    const stretch = text.slice(start, (start += length));
    const [shown, className] = [marked(stretch), colours[index + 1] as string | undefined];
    nodes.push(
      className ? (
        <span key={index} className={className}>
          {shown}
        </span>
      ) : (
        shown
      ),
    );
  }
  return nodes;
}

/** A hidden character is spelled out, and stands out from code that only reads the same. */
function marked(text: string): ReactNode {
  if (revealed(text) === text) return text;
  return Array.from(text, (character, index) => {
    const shown = revealed(character);
    return shown === character ? shown : <mark key={index}>{shown}</mark>;
  });
}

interface BoxProps {
  comment: Comment;
  takesFocus: boolean;
  put: (comment: Comment | undefined) => void;
  leave: () => void;
}

/** It has no Save, since each key press goes into the draft. */
function CommentBox({ comment, takesFocus, put, leave }: BoxProps) {
  const remove = () => {
    leave();
    put(undefined);
    if (comment.text.trim()) offerUndo("Removed the comment.", () => put(comment));
  };
  return (
    <div className="comment">
      <textarea
        autoFocus={takesFocus}
        aria-label={`Your comment on ${lineOf(comment)}`}
        placeholder="It goes to the agent with your reply"
        value={comment.text}
        onChange={(event) => put({ ...comment, text: event.target.value })}
        onKeyDown={({ key }) => key === "Escape" && (comment.text.trim() ? leave() : remove())}
      />
      <Button icon={Trash2} label="Remove the comment" onClick={remove} />
    </div>
  );
}
