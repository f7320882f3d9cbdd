import { CodeBlock } from "./Markdown";
import { OutsideLink } from "./OutsideLink";
import { revealedLines } from "./untrusted";

// Without the punctuation that may follow it in a sentence.
const ADDRESS = /(https?:\/\/[^\s"'<>\\]*[^\s"'<>\\.,;:!?)\]])/;

/** What a command printed. A web address in it is a link, which shows where it leads. */
export function Output({ text }: { text: string }) {
  return (
    <div className="output">
      <CodeBlock>
        {revealedLines(text.trimEnd())
          .split(ADDRESS)
          .map((part, index) =>
            index % 2 === 0 ? (
              part
            ) : (
              <OutsideLink key={index} href={part}>
                {part}
              </OutsideLink>
            ),
          )}
      </CodeBlock>
    </div>
  );
}
