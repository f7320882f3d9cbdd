import { Image, Square, SquareCheck } from "lucide-react";
import {
  createElement,
  type ElementType,
  Fragment,
  memo,
  type ReactNode,
  useEffect,
  useRef,
  useState,
} from "react";
import type { Components } from "react-markdown";
import { CopyButton } from "../ui/Copy";
import type { Tree } from "./markdown-worker";
import { OutsideLink } from "./OutsideLink";
import { WorkerQueue } from "./worker-queue";

// A streaming reply is parsed and drawn again as it grows.
const LONGEST_PARSED = 50_000;

const parser = new WorkerQueue<string, Tree[]>("markdown");
// Nearly every page has Markdown, so the worker loads while the page connects.
parser.start();

const components: Components = {
  a: ({ href, children }) => <OutsideLink href={href}>{children}</OutsideLink>,
  img: ({ src, alt }) => (
    <OutsideLink href={src}>
      <Image /> {alt || "image"}
    </OutsideLink>
  ),
  pre: ({ children }) => <CodeBlock>{children}</CodeBlock>,
  table: ({ children }) => (
    <div className="scrolls" tabIndex={0}>
      <table>{children}</table>
    </div>
  ),
  input: ({ checked }) =>
    checked ? (
      <SquareCheck role="img" aria-label="Done" />
    ) : (
      <Square role="img" aria-label="To do" />
    ),
};

/** HTML in the text is shown as text, and an image as a link to it. */
export const Markdown = memo(function Markdown({ text }: { text: string }) {
  const [parsed, setParsed] = useState<{ text: string; content?: ReactNode }>();
  // While a text grows, what was made of its beginning stands: also that it can't be parsed.
  const known = parsed && text.startsWith(parsed.text) ? parsed : undefined;
  const isPlain = text.length > LONGEST_PARSED || (!!known && !known.content);
  useEffect(() => {
    if (isPlain) return;
    return parser.run(text, (trees) =>
      setParsed({ text, content: trees && createElement(Fragment, {}, ...trees.map(drawn)) }),
    );
  }, [text, isPlain]);
  return (
    <div className="markdown" aria-busy={!isPlain && known?.text !== text}>
      {(!isPlain && known?.content) || <p className="verbatim source">{text}</p>}
    </div>
  );
});

function drawn(tree: Tree): ReactNode {
  if (typeof tree === "string") return tree;
  const type = (components[tree.tag as keyof Components] ?? tree.tag) as ElementType;
  return createElement(type, tree.props, ...tree.children.map(drawn));
}

export function CodeBlock({ children }: { children: ReactNode }) {
  const block = useRef<HTMLPreElement>(null);
  return (
    <div className="code-block">
      <pre ref={block} tabIndex={0}>
        {children}
      </pre>
      <CopyButton text={() => block.current?.textContent ?? ""} />
    </div>
  );
}
