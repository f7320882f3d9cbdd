import { Notice } from "../ui/states";

/** `why` is a session's `mayActUnasked`. */
export function UnaskedNotice({ why = "its harness doesn’t know how to make it ask" }) {
  return (
    <Notice tone="warn">
      <p>This agent may act without asking, whatever the permissions say: {why}.</p>
    </Notice>
  );
}
