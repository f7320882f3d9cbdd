/** Parses off the page's thread, since a few kilobytes of the wrong text take minutes. */
import { Children, isValidElement, type ReactNode } from "react";
import render from "react-markdown";
import highlight from "rehype-highlight";
import gfm from "remark-gfm";
import { answerWith } from "./worker-answers";

export type Tree = string | { tag: string; props: object; children: Tree[] };

// A short text can describe a tree that takes too long to draw.
const MOST_ELEMENTS = 20_000;
const DEEPEST = 100;

// The plugin registers every language when it is made, so it is made once.
const highlighter = highlight();
const plugins = { remarkPlugins: [gfm], rehypePlugins: [() => highlighter] };

function parse(text: string): Tree[] {
  let elements = 0;
  const treesOf = (nodes: ReactNode, depth: number): Tree[] =>
    Children.toArray(nodes).flatMap((node) => {
      if (!isValidElement<{ children?: ReactNode }>(node)) return node as string;
      if (++elements > MOST_ELEMENTS || depth > DEEPEST) throw new RangeError("too much to draw");
      const { children, ...props } = node.props;
      const inside = treesOf(children, depth + 1);
      return typeof node.type === "string" ? { tag: node.type, props, children: inside } : inside;
    });
  return treesOf(render({ ...plugins, children: text }), 0);
}

answerWith(parse);
