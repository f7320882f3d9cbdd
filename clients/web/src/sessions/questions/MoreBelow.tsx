import { ArrowDown } from "lucide-react";
import { useEffect, useRef, useState } from "react";

/** Goes among a question's buttons. Since they stay in sight, they could pass for its end. */
export function MoreBelow() {
  const cue = useRef<HTMLParagraphElement>(null);
  const [isCut, setCut] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver((changes) => setCut(!changes.at(-1)?.isIntersecting));
    observer.observe(cue.current!.closest(".question")!.querySelector(".question-end")!);
    return () => observer.disconnect();
  }, []);
  return (
    <p ref={cue} className="more-below" hidden={!isCut}>
      <ArrowDown /> More below
    </p>
  );
}
