/** Highlights the lines of a diff, off the page's thread. */
import { common, createLowlight } from "lowlight";
import { answerWith } from "./worker-answers";

export interface Code {
  path: string;
  /** Each is highlighted by itself: the old side of a hunk, and the new one. */
  texts: string[];
}

/** For each stretch of a line, its length and then its class. Flat, which is quick to hand over. */
export type Colours = (number | string)[];

type Node = ReturnType<typeof lowlight.highlight>["children"][number];

const lowlight = createLowlight(common);

function coloursOf(language: string, text: string): Colours[] {
  const lines: Colours[] = [[]];
  const walk = (node: Node, className: string) => {
    if (node.type === "element") {
      const [own = className] = node.properties.className as string[];
      for (const child of node.children) walk(child, own);
    } else if (node.type === "text") {
      for (const [index, stretch] of node.value.split("\n").entries()) {
        if (index > 0) lines.push([]);
        if (stretch) lines.at(-1)!.push(stretch.length, className);
      }
    }
  };
  for (const node of lowlight.highlight(language, text).children) walk(node, "");
  return lines;
}

answerWith(({ path, texts }: Code) => {
  // The languages go by their usual endings too, and by names such as `Makefile`.
  const language = path.split(/[./]/).at(-1)!;
  return lowlight.registered(language) ? texts.map((text) => coloursOf(language, text)) : undefined;
});
